/** The ledger counts whole millionths of a dollar, so sums are exact. */
export const toMicros = (dollars: number): number => Math.round(dollars * 1e6);
export const toDollars = (micros: number | bigint): number => Number(micros) / 1e6;
