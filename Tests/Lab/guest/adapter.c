// Runs inside an emulated laptop: presents the serial line to the air as a Bluetooth adapter.
// SIGUSR1 unplugs the adapter and SIGUSR2 plugs it in again.
// It is C because every packet passes through it: in Python it would take half of the emulated processor.
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { EVENT = 4, VENDOR = 0xFF, UNPLUGGED = -1 };

// The size of the H4 packet at the start, or 0 if it is not whole yet.
static size_t packet_size(const uint8_t *bytes, size_t count) {
  if (count == 0) return 0;
  size_t header = bytes[0] == EVENT ? 3 : 5;
  if (count < header) return 0;
  size_t size = header + (bytes[0] == EVENT ? bytes[2] : bytes[3] | bytes[4] << 8);
  return count >= size ? size : 0;
}

static int plug_in(void) {
  const uint8_t create_adapter[] = {VENDOR, 0};
  int adapter = open("/dev/vhci", O_RDWR);
  if (adapter < 0 || write(adapter, create_adapter, sizeof create_adapter) < 0) err(1, "/dev/vhci");
  return adapter;
}

static int replug(int signals, int adapter) {
  struct signalfd_siginfo received;
  if (read(signals, &received, sizeof received) < 0) err(1, "signals");
  if (adapter != UNPLUGGED) close(adapter);
  return received.ssi_signo == SIGUSR2 ? plug_in() : UNPLUGGED;
}

static void pass_to_adapter(int line, int adapter) {
  static uint8_t pending[1 << 17];
  static size_t count;
  ssize_t fresh = read(line, pending + count, sizeof pending - count);
  if (fresh <= 0) err(1, "the line to the air");
  count += fresh;
  size_t start = 0;
  // A write fails while the adapter is unplugged or powered off, and the packet is lost as it should be.
  for (size_t size; (size = packet_size(pending + start, count - start)); start += size) {
    (void)!write(adapter, pending + start, size);
  }
  count -= start;
  memmove(pending, pending + start, count);
}

static void pass_to_air(int adapter, int line) {
  uint8_t packet[4096];
  ssize_t size = read(adapter, packet, sizeof packet);
  if (size > 0 && packet[0] != VENDOR && write(line, packet, size) != size) err(1, "the line to the air");
}

int main(int count, char **arguments) {
  if (count != 2) errx(2, "usage: adapter SERIAL-PORT");
  sigset_t mask;
  sigemptyset(&mask);
  sigaddset(&mask, SIGUSR1);
  sigaddset(&mask, SIGUSR2);
  sigprocmask(SIG_BLOCK, &mask, NULL);
  int signals = signalfd(-1, &mask, 0), line = open(arguments[1], O_RDWR), adapter = plug_in();
  if (signals < 0 || line < 0) err(1, "%s", arguments[1]);
  for (;;) {
    struct pollfd sources[] = {{signals, POLLIN, 0}, {line, POLLIN, 0}, {adapter, POLLIN, 0}};
    poll(sources, 3, -1);
    if (sources[0].revents) {
      adapter = replug(signals, adapter);
      continue;
    }
    if (sources[1].revents) pass_to_adapter(line, adapter);
    if (sources[2].revents) pass_to_air(adapter, line);
  }
}
