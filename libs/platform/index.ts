export { Clock } from './clock.ts';
export { Extends, extensionPoint, Extensions } from './extensions.ts';
export { KeyFile } from './key-file.ts';
export { Log, nestLogger } from './log.ts';
export { readExtraCa } from './outbound.ts';
export { PlatformModule } from './platform.module.ts';
export { runProcess } from './process.ts';
export { SecretBox, type SecretContext } from './secret-box.ts';
export { commaList, Settings } from './settings.ts';
