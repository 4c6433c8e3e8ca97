// Run by `roost admin reset-link --local`, for an operator who cannot sign in.
import { makeResetLink } from '#accounts';
import { SecretBox, type Settings } from '#platform';

const [publicUrl = '', email = ''] = process.argv.slice(2);
const box = new SecretBox({ masterKeys: [process.env.ROOST_MASTER_KEY] } as Settings);
console.log(JSON.stringify(makeResetLink(box, new URL(publicUrl).origin, { email, issuedAt: new Date() })));
