-- A person's authenticator app. It is read before anyone is signed in, so it belongs to the installation.
CREATE TABLE second_factors (
  user_id uuid PRIMARY KEY REFERENCES users ON DELETE CASCADE,
  sealed_secret text NOT NULL,
  -- False until a code has shown that the app holds the secret.
  confirmed boolean NOT NULL DEFAULT false,
  -- The time step of the last code that was accepted. Only later ones count, so no code works twice.
  last_step integer NOT NULL DEFAULT 0,
  recovery_hashes text[] NOT NULL DEFAULT '{}',
  -- Wrong codes in a row. Counted here, because neither a wiped Valkey nor a password reset may renew the guesses.
  failures integer NOT NULL DEFAULT 0,
  locked_until timestamptz
);
