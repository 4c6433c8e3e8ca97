/** Has every worker look at the accounts now, rather than at its next sweep. */
export const ACCOUNTS_CHANGED = 'chat-accounts';

/** Has the account's listener look at its outbox and its open runs now. */
export const workFor = (accountId: string): string => `chat-account:${accountId}`;
