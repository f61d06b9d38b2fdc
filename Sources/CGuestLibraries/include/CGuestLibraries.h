// libmicrohttpd and libqrencode, loaded on first use: with GnuTLS behind them, they would slow every command's start and
// grow every service. libmicrohttpd's own types stay out of this file, since Swift imports them differently by version.
#pragma once

#include <qrencode.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/types.h>

struct MHD_Connection;
struct MHD_Response;

struct cguest_server {
  unsigned connections, connections_per_address, idle_seconds;
  size_t connection_bytes;
  /// PEM, which must last as long as the server. Without them it is plain HTTP.
  const char *key, *certificate;
  void *context;
  /// Gets the head while `*slot` is null, then the body in pieces, and then no bytes. False closes the connection.
  bool (*on_request)(void *context, struct MHD_Connection *connection, const char *method, const char *path,
                     const char *bytes, size_t count, void **slot);
  void (*on_end)(struct MHD_Connection *connection, void *slot, bool is_complete);
};

enum cguest_part { CGUEST_HEADER, CGUEST_COOKIE, CGUEST_PARAMETER };

/// False if the library is not installed.
bool cguest_load_http(void);

/// Serves on a socket that listens, with a thread for each connection, until the process ends. Call it once.
bool cguest_start(int listener, struct cguest_server server);

bool cguest_look_up(struct MHD_Connection *connection, enum cguest_part part, const char *name, const char **value,
                    size_t *count);
int cguest_socket_of(struct MHD_Connection *connection);

struct MHD_Response *cguest_response_of_bytes(const void *bytes, size_t count);
/// `read` returns `cguest_read_failed`, or how many bytes it has put in the buffer.
struct MHD_Response *cguest_response_of_reader(uint64_t size, void *context,
                                               ssize_t (*read)(void *context, uint64_t position, char *buffer, size_t room),
                                               void (*release)(void *context));
extern const ssize_t cguest_read_failed;
bool cguest_add_header(struct MHD_Response *response, const char *name, const char *value);
bool cguest_queue(struct MHD_Connection *connection, unsigned status, struct MHD_Response *response);
void cguest_release(struct MHD_Response *response);

/// The bytes that the far end has yet to acknowledge; -1 once it never will.
int cguest_unacknowledged_bytes(int socket);

struct cguest_qr {
  __typeof__(QRcode_encodeString8bit) *encode;
  __typeof__(QRcode_free) *release;
};

/// False if the library is not installed.
bool cguest_load_qr(struct cguest_qr *functions);
