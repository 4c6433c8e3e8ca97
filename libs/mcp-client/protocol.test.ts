import * as sdk from '@modelcontextprotocol/client';
import { expect, test } from 'vitest';
import { META_KEYS, RPC_CODES, SESSION_VERSIONS } from './protocol.ts';

test("the protocol's constants are the SDK's", () => {
  expect(SESSION_VERSIONS).toEqual(sdk.SUPPORTED_PROTOCOL_VERSIONS);
  expect(META_KEYS).toEqual({
    protocolVersion: sdk.PROTOCOL_VERSION_META_KEY,
    clientInfo: sdk.CLIENT_INFO_META_KEY,
    clientCapabilities: sdk.CLIENT_CAPABILITIES_META_KEY,
    serverInfo: sdk.SERVER_INFO_META_KEY,
    subscriptionId: sdk.SUBSCRIPTION_ID_META_KEY,
  });
  expect(RPC_CODES).toMatchObject({
    methodNotFound: sdk.ProtocolErrorCode.MethodNotFound,
    invalidParams: sdk.ProtocolErrorCode.InvalidParams,
    internalError: sdk.ProtocolErrorCode.InternalError,
    unsupportedVersion: sdk.ProtocolErrorCode.UnsupportedProtocolVersion,
    urlElicitationRequired: sdk.ProtocolErrorCode.UrlElicitationRequired,
  });
});
