export { ensureComponent } from './component.ts';
export { installCondaPackages } from './conda.ts';
export { cacheDir, packagePath } from './paths.ts';
export { ensureAgentPrograms, ensureServicePrograms, ensureToolchain } from './programs.ts';
export { ensureWritableFolder } from './writable-folder.ts';
export { runInstaller } from './run-installer.ts';
export { serviceUser, type ServiceUser } from './service-user.ts';
export {
  BrowserSettings,
  chosenChromium,
  ensureAgentBrowser,
  ensureChromium,
  findChromium,
  folderToMount,
} from './chromium.ts';
export { packageSources } from './package-sources.ts';
export { ensureOpenSsh, ensureSkillLibrary } from './extras.ts';
export { ensureCertutil, type TrustingChromium, trustingChromium } from './browser-trust.ts';
