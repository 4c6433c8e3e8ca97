import { Injectable } from '@nestjs/common';

/** The time of day. Leases and other deadlines that several machines share use Postgres's clock instead. */
@Injectable()
export class Clock {
  now(): Date {
    return new Date();
  }
}
