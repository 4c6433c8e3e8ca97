import { ensureToolchain } from '#toolchain';

export default async function setUp() {
  await ensureToolchain(console.error);
}
