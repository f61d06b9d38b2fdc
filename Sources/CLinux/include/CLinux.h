// What Swift's Glibc module leaves out.
#pragma once

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <malloc.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/types.h>

static const long clinux_time_unchanged = UTIME_OMIT;

/// Accepts a connection as a non-blocking, close-on-exec descriptor.
int clinux_accept(int listener);

/// The user and process at the far end of a Unix socket. Returns -1 and sets errno on failure.
int clinux_peer_credentials(int socket, uid_t *user, pid_t *process);

/// `renameat`, but it fails with EEXIST rather than replace anything.
int clinux_rename_no_replace(int old_folder, const char *old_name, int new_folder, const char *new_name);

/// `lseek` to the next bytes that are no hole.
off_t clinux_seek_data(int file, off_t offset);

/// Writes out all of the file system that holds the file.
int clinux_sync_file_system(int file);
