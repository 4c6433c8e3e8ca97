import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, globSync } from 'node:fs';
import { chown, mkdir, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { vi } from 'vitest';
import { ensureComponent } from '#toolchain';

const run = promisify(execFile);
const PACKAGES = ['dovecot-core', 'dovecot-imapd', 'libsodium23', 'libunwind8'];
// The folder of its TLS module is compiled in, so the unpacked copy gets a relative path of the same length.
const MODULES = { builtIn: '/usr/lib/dovecot/modules\0', relative: '././././././././/modules\0' };

/** conda-forge has no Dovecot, so the distribution's packages are unpacked into the cache. That needs no root. */
async function unpack(folder: string) {
  const downloads = join(folder, 'downloads');
  await mkdir(join(downloads, 'lists/partial'), { recursive: true });
  const apt = (...args: string[]) => run('apt-get', args, { cwd: downloads });
  await apt('download', ...PACKAGES).catch(async () => {
    // The machine's package lists are missing or stale.
    const own = ['-o', `Dir::State::Lists=${downloads}/lists`, '-o', `Dir::Cache=${downloads}`];
    await apt(...own, 'update');
    await apt(...own, 'download', ...PACKAGES);
  });
  for (const file of globSync(`${downloads}/*.deb`)) await run('dpkg', ['-x', file, folder]);
  await rm(downloads, { recursive: true });
  const library = join(folder, 'usr/lib/dovecot/libdovecot.so.0');
  await writeFile(
    library,
    (await readFile(library, 'latin1')).replaceAll(MODULES.builtIn, MODULES.relative),
    'latin1',
  );
}

async function dovecotRoot() {
  if (existsSync('/usr/lib/dovecot/imap')) return '/';
  const recipe = [...PACKAGES, MODULES.relative, await readFile('/etc/os-release', 'utf8')];
  return ensureComponent({ name: 'dovecot', title: 'Dovecot', recipe, install: unpack }, console.error);
}

/** Dovecot refuses to keep mail as root. */
async function runAs() {
  const who = process.getuid?.() === 0 ? ['nobody'] : [];
  const id = async (flag: string) => (await run('id', [flag, ...who])).stdout.trim();
  return {
    uid: Number(await id('-u')),
    gid: Number(await id('-g')),
    user: await id('-un'),
    group: await id('-gn'),
  };
}

async function freePorts(count: number) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** Dovecot 2.3 on loopback. Every user name has a mailbox, and they share one password. */
export async function startDovecot(tls: { cert: string; key: string }, password: string) {
  const root = await dovecotRoot();
  const { uid, gid, user, group } = await runAs();
  const folder = await mkdtemp(join(tmpdir(), 'roost-dovecot-'));
  const [tlsPort, startTlsPort] = (await freePorts(2)) as [number, number];
  const programs = join(root, 'usr/lib/dovecot');
  const config = join(folder, 'dovecot.conf');
  await mkdir(join(folder, 'run'));
  await symlink(join(programs, 'modules'), join(folder, 'run/modules'));
  for (const path of [folder, join(folder, 'run')]) await chown(path, uid, gid);
  await writeFile(join(folder, 'server.pem'), `${tls.cert}\n${tls.key}`);
  await writeFile(
    config,
    `base_dir = ${folder}/run
    state_dir = ${folder}/state
    libexec_dir = ${programs}
    mail_plugin_dir = ${programs}/modules
    login_plugin_dir = ${programs}/modules/login
    import_environment = LD_LIBRARY_PATH
    log_path = /dev/stderr
    default_internal_user = ${user}
    default_internal_group = ${group}
    default_login_user = ${user}
    first_valid_uid = 1
    protocols = imap
    listen = 127.0.0.1
    ssl = required
    ssl_cert = <${folder}/server.pem
    ssl_key = <${folder}/server.pem
    auth_failure_delay = 0
    mail_max_userip_connections = 0
    mail_fsync = never
    mail_location = maildir:~/mail
    passdb {
      driver = static
      args = password=${password} nodelay=y
    }
    userdb {
      driver = static
      args = uid=${uid} gid=${gid} home=${folder}/homes/%u allow_all_users=yes
    }
    namespace inbox {
      inbox = yes
      ${['Sent', 'Drafts', 'Trash'].map((name) => `mailbox ${name} {\n auto = create\n special_use = \\${name}\n}`).join('\n')}
    }
    service anvil {
      chroot =
      unix_listener anvil-auth-penalty {
        mode = 0
      }
    }
    service imap-login {
      chroot =
      service_count = 0
      inet_listener imap {
        port = ${startTlsPort}
      }
      inet_listener imaps {
        port = ${tlsPort}
      }
    }\n`,
  );

  const libraries = [
    programs,
    `${programs}/modules/old-stats`,
    ...globSync(join(root, 'usr/lib/*-linux-gnu')),
  ];
  // Started directly, the master would look for doveconf in /usr/bin to do just this.
  const master = [join(root, 'usr/sbin/dovecot'), '-F', '-c', config];
  const child = spawn(
    join(root, 'usr/bin/doveconf'),
    ['-f', 'service=master', '-c', config, '-m', 'master', '-e', ...master],
    {
      uid,
      gid,
      cwd: folder,
      env: { LD_LIBRARY_PATH: libraries.join(':') },
      stdio: ['ignore', 'ignore', 'pipe'],
    },
  );
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  const exited = once(child, 'exit');
  const stop = async () => {
    child.kill();
    await exited;
    await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  };
  await vi.waitUntil(() => log.includes('starting up') || child.exitCode !== null, { timeout: 60_000 });
  if (child.exitCode === null) return { tlsPort, startTlsPort, stop, log: () => log };
  await stop();
  throw new Error(`Dovecot did not start (the tests are written for version 2.3):\n${log}`);
}
