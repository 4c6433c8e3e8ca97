export { type Component, ensureComponent, type Progress } from './component.ts';
export { installCondaPackages } from './conda.ts';
export { cacheDir, packagePath } from './paths.ts';
export { ensureAgentPrograms, ensureServicePrograms, ensureToolchain, type Toolchain } from './programs.ts';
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
export { type PackageSources, packageSources } from './package-sources.ts';
export { ensureOpenSsh, ensureSkillLibrary } from './extras.ts';
