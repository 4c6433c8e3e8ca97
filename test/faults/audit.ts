import type { Rig } from './rig.ts';
import { tagOf, type Traffic } from './traffic.ts';

/** Postgres itself notes who acts for a bot, and who held its lease at that moment. */
export function installWitness(rig: Rig) {
  return rig.sql(`
    CREATE SCHEMA witness;
    CREATE TABLE witness.acts (bot_id uuid, act text, subject text, writer text, holder uuid);
    CREATE TABLE witness.moves (bot_id uuid, early boolean);
    CREATE FUNCTION witness.act() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
      INSERT INTO witness.acts VALUES (NEW.bot_id, TG_NAME, to_jsonb(NEW) ->> 'id', current_setting('application_name'),
        (SELECT worker_id FROM bot_leases WHERE bot_id = NEW.bot_id));
      RETURN NULL;
    END $$;
    CREATE FUNCTION witness.move() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
      INSERT INTO witness.moves VALUES (NEW.bot_id, OLD.expires_at > clock_timestamp());
      RETURN NULL;
    END $$;
    CREATE TRIGGER run_started AFTER UPDATE OF status ON runs FOR EACH ROW WHEN (NEW.status = 'running') EXECUTE FUNCTION witness.act();
    CREATE TRIGGER run_ended AFTER UPDATE OF finished_at ON runs FOR EACH ROW WHEN (NEW.started_at IS NOT NULL) EXECUTE FUNCTION witness.act();
    CREATE TRIGGER model_called AFTER INSERT ON usage_calls FOR EACH ROW EXECUTE FUNCTION witness.act();
    CREATE TRIGGER write_sent AFTER INSERT ON open_writes FOR EACH ROW EXECUTE FUNCTION witness.act();
    CREATE TRIGGER home_saved AFTER UPDATE OF snapshot ON bot_homes FOR EACH ROW EXECUTE FUNCTION witness.act();
    CREATE TRIGGER moved AFTER UPDATE ON bot_leases FOR EACH ROW WHEN (OLD.worker_id <> NEW.worker_id) EXECUTE FUNCTION witness.move()`);
}

export function unfinishedWork(rig: Rig) {
  return rig.sql(`
    SELECT 'run' AS kind, id, status FROM runs WHERE finished_at IS NULL
    UNION ALL SELECT 'approval', id, status FROM approvals WHERE closed_at IS NULL
    UNION ALL SELECT 'write', id, 'sent' FROM open_writes WHERE NOT unknown`);
}

const repeatsIn = (items: string[]) =>
  [...Map.groupBy(items, (item) => item)].filter(([, same]) => same.length > 1).map(([item]) => item);
const countsOf = (items: string[]) =>
  Object.fromEntries([...Map.groupBy(items, (item) => item)].map(([item, same]) => [item, same.length]));

/** What went wrong, which must be nothing, and how much was looked at. */
export async function audit(rig: Rig, traffic: Traffic) {
  const runs = await rig.sql(`
    SELECT id, text, origin, status, reason ->> 'code' AS reason,
      (SELECT string_agg(body ->> 'text', '' ORDER BY position) FROM run_parts WHERE run_id = r.id) AS reply
    FROM runs r`);
  const runsById = new Map(runs.map((run) => [run.id, run]));
  const approvals = await rig.sql(
    "SELECT substring(subject::text FROM 'b\\d+m\\d+x') AS tag, status, outcome FROM approvals",
  );
  const acts = await rig.sql('SELECT * FROM witness.acts');
  const moves = await rig.sql('SELECT * FROM witness.moves');
  const sent = traffic.talkers.flatMap((talker) => talker.sent);
  const writes = traffic.writes();
  const allowed = approvals.filter(({ status }) => status === 'allowed');

  // Every request to the model must hold each earlier message of its conversation, and each reply that was stored.
  const requests = rig.world.model.requests.filter((request) => !request.background && tagOf(request));
  const forgotten = requests.flatMap((request) => {
    const [bot, number] = tagOf(request).match(/\d+/g)!.map(Number);
    const history = JSON.stringify(request.body.messages);
    return traffic.talkers[bot!]!.sent.slice(0, number)
      .map(({ runId }) => runsById.get(runId))
      .flatMap((run) => [run?.text, run?.status === 'succeeded' && run.reply])
      .filter((words) => words && !history.includes(words.trim()))
      .map((words) => `${tagOf(request)} lacks "${words}"`);
  });

  const violations = {
    unexpectedErrors: traffic.state.unexpected,
    lostMessages: sent.filter(({ tag, runId }) => !runsById.get(runId)?.text.endsWith(tag)),
    doubledMessages: repeatsIn(runs.filter(({ origin }) => origin === 'chat').map(({ text }) => text)),
    repeatedWrites: repeatsIn(writes),
    unapprovedWrites: writes.filter((tag) => !allowed.some((approval) => approval.tag === tag)),
    claimedButNotWritten: allowed.filter(
      ({ tag, outcome }) => outcome === 'succeeded' && !writes.includes(tag),
    ),
    writtenButDenied: allowed.filter(
      ({ tag, outcome }) => writes.includes(tag) && !['succeeded', 'unknown'].includes(outcome),
    ),
    actsWithoutTheLease: acts.filter(({ writer, holder }) => !rig.workerIds.get(writer)?.has(holder)),
    leasesTakenEarly: moves.filter(({ early }) => early),
    runsStartedOrEndedTwice: repeatsIn(
      acts.filter(({ act }) => act.startsWith('run_')).map(({ act, subject }) => `${act} ${subject}`),
    ),
    forgottenTurns: forgotten,
  };
  const counts = {
    acknowledgedMessages: sent.length,
    retriedRequests: traffic.state.retries,
    runs: countsOf(runs.map(({ status, reason }) => (reason ? `${status}: ${reason}` : status))),
    writes: writes.length,
    approvals: countsOf(approvals.map(({ status, outcome }) => `${status}: ${outcome}`)),
    moves: moves.length,
    witnessedActs: countsOf(acts.map(({ act }) => act)),
    historiesChecked: requests.length,
  };
  return { violations, counts };
}
