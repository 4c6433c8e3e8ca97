#!/busybox sh
# The guest's first process. `agent` comes from the kernel's command line.
trap '/busybox poweroff -f' EXIT
set -e

if [ "$1" != moved ]; then
  # Twice, because which needs which differs between kernels.
  for module in /modules/* /modules/*; do /busybox insmod "$module" 2>/dev/null || true; done
  # Bubblewrap cannot pivot away from an initramfs.
  /busybox mkdir /new
  /busybox mount -t tmpfs -o mode=755 root /new
  /busybox cp -a /busybox /init /check /new
  exec /busybox switch_root /new /init moved
fi

/busybox mkdir -p /proc /sys /dev /tmp /usr "$agent"
for folder in bin sbin lib lib64; do /busybox ln -s "usr/$folder" "/$folder"; done
/busybox chmod 1777 /tmp
/busybox mount -t proc proc /proc
/busybox mount -t sysfs sys /sys
/busybox mount -t devtmpfs dev /dev
/busybox mount -t cgroup2 -o nsdelegate cgroup /sys/fs/cgroup
share=ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000
/busybox mount -t 9p -o $share usr /usr
/busybox mount -t 9p -o $share agent "$agent"
/busybox mkswap /dev/vda >/dev/null
/busybox swapon /dev/vda

# As systemd delegates a service's cgroup. `apart` belongs to the same user, but the cgroup above both does not.
cd /sys/fs/cgroup
echo '+memory +pids +cpu' >cgroup.subtree_control
/busybox mkdir service service/worker service/sandboxes apart
echo '+memory +pids +cpu' >service/cgroup.subtree_control
echo 600M >service/memory.max
/busybox chown -R 1000:1000 service apart
echo $$ >service/worker/cgroup.procs

cd /check
PATH=/usr/bin /usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups "$agent/bin/node" --test-reporter=tap guest.mjs
echo 'Every check passed.'
