"""File systems that are shared with another machine, such as Windows's drives under WSL.

They raise no file events for the other side's writes, and SQLite's log is not safe on them.
"""

from __future__ import annotations

import os

import psutil

from plateau_core.errors import StrPath

_SHARED = {
    *("9p", "v9fs", "drvfs", "vboxsf", "vmhgfs", "fuse.vmhgfs-fuse", "prl_fs", "fuse.grpcfuse"),
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "afs", "ceph", "lustre"),
    *("fuse.sshfs", "fuse.rclone", "fuse.s3fs", "fuse.gcsfuse", "fuse.glusterfs"),
}


def shared_file_system(path: StrPath) -> str:
    """Its type, or nothing if `path` is on a local one."""
    # By name alone: a stat of some other mount may hang on a server that is down.
    inner, every = os.path.join(os.path.realpath(path), ""), psutil.disk_partitions(all=True)
    mounts = [mount for mount in every if inner.startswith(os.path.join(mount.mountpoint, ""))]
    nearest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    return nearest.fstype if nearest and nearest.fstype in _SHARED else ""
