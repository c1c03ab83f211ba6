# shellcheck shell=bash
# Part of make-disk.sh. Commits `root` in the layout of Fedora CoreOS, and deploys it with the guest's own ostree.

mkdir builder sysroot
mount --bind root builder
mount -t proc proc builder/proc
mount --rbind /dev builder/dev
release=$(ls root/usr/lib/modules)
chroot builder dracut --quiet --no-hostonly --add 'ostree ignition' "/usr/lib/modules/$release/initramfs.img" "$release"
for file in vmlinuz config; do cp "root/boot/$file-$release" "root/usr/lib/modules/$release/$file"; done

mkdir -p tree/{boot,dev,proc,run,sys,sysroot,tmp,var} var
cp -al root/{bin,lib,lib64,sbin,usr} tree
cp -a root/etc tree/usr/etc
cp -al root/var/. var
for move in home:home mnt:mnt opt:opt root:roothome srv:srv usr/local:usrlocal; do
  rm -rf "tree/${move%:*}" "var/${move#*:}"
  cp -al "root/${move%:*}" "var/${move#*:}"
  ln -sr "tree/var/${move#*:}" "tree/${move%:*}"
done
ln -s sysroot/ostree tree/ostree
printf '[sysroot]\nreadonly = true\n' >tree/usr/lib/ostree/prepare-root.conf

mount --bind . builder/mnt
# An immutable deployment could not be removed from the cache. It gets that flag in the disk, below.
OSTREE_SYSROOT_DEBUG=mutable-deployments chroot builder bash -euc '
  cd /mnt
  ostree admin init-fs --modern sysroot
  ostree admin --sysroot=sysroot os-init bed
  ostree --repo=sysroot/ostree/repo config set sysroot.bootloader none
  ostree --repo=sysroot/ostree/repo config set core.fsync false
  ostree --repo=sysroot/ostree/repo commit --branch=bed --selinux-policy=/ --tree=dir=tree
  ostree admin --sysroot=sysroot deploy --os=bed bed'
umount --lazy builder
rm -r sysroot/ostree/deploy/bed/var
mv var sysroot/ostree/deploy/bed

cp sysroot/boot/ostree/*/vmlinuz-* kernel
cp sysroot/boot/ostree/*/initramfs-* initrd
# Debian's policy does not confine Kubernetes, so it is loaded but not enforced.
echo "root=/dev/vda rw security=selinux enforcing=0 audit=0 $(sed -n 's/^options //p' sysroot/boot/loader/entries/*)" >cmdline
mkfs.ext4 -q -d sysroot blank.raw 20G
deployment=$(echo sysroot/ostree/deploy/bed/deploy/*.0)
extents_and_immutable=0x80010
debugfs -w -R "set_inode_field ${deployment#sysroot} flags $extents_and_immutable" blank.raw
rm -r builder sysroot tree
