// Run by `roost admin reset-link --local`, for an operator who cannot sign in.
import { makeResetLink } from '#accounts';
import { KeyFile, SecretBox, type Settings } from '#platform';

const [publicUrl = '', email = '', reach] = process.argv.slice(2);
const key = process.env.ROOST_MASTER_KEY || new KeyFile(process.env.ROOST_KEY_FILE ?? '').read().masterKey;
const box = new SecretBox({ masterKeys: [key] } as Settings);
const claim = { email, issuedAt: new Date(), dropsSecondFactor: reach === 'both' };
console.log(JSON.stringify(makeResetLink(box, new URL(publicUrl).origin, claim)));
