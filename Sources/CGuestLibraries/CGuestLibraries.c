#include "CGuestLibraries.h"

#include <dlfcn.h>
#include <linux/sockios.h>
#include <microhttpd.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>

#define EACH_FUNCTION(DO) \
  DO(start_daemon) DO(get_connection_info) DO(lookup_connection_value_n) DO(create_response_from_buffer) \
  DO(create_response_from_callback) DO(add_response_header) DO(queue_response) DO(destroy_response)
#define DECLARE(name) __typeof__(MHD_##name) *name;
#define LOAD(name) &&(mhd.name = dlsym(library, "MHD_" #name))

static struct { EACH_FUNCTION(DECLARE) } mhd;
static struct cguest_server running;
const ssize_t cguest_read_failed = MHD_CONTENT_READER_END_WITH_ERROR;

bool cguest_load_http(void) {
  void *library = dlopen("libmicrohttpd.so.12", RTLD_LAZY);
  return library EACH_FUNCTION(LOAD);
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path, const char *method,
                                  const char *version, const char *bytes, size_t *count, void **slot) {
  size_t taken = *count;
  *count = 0;
  return running.on_request(context, connection, method, path, bytes, taken, slot) ? MHD_YES : MHD_NO;
}

static void on_end(void *context, struct MHD_Connection *connection, void **slot, enum MHD_RequestTerminationCode code) {
  if (*slot) running.on_end(connection, *slot, code == MHD_REQUEST_TERMINATED_COMPLETED_OK);
  *slot = NULL;
}

bool cguest_start(int listener, struct cguest_server server) {
  running = server;
  unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | (server.key ? MHD_USE_TLS : 0);
  struct MHD_OptionItem options[] = {
      {MHD_OPTION_LISTEN_SOCKET, listener, NULL},
      {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_end, NULL},
      {MHD_OPTION_CONNECTION_LIMIT, server.connections, NULL},
      {MHD_OPTION_PER_IP_CONNECTION_LIMIT, server.connections_per_address, NULL},
      {MHD_OPTION_CONNECTION_TIMEOUT, server.idle_seconds, NULL},
      {MHD_OPTION_CONNECTION_MEMORY_LIMIT, server.connection_bytes, NULL},
      {server.key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, (void *)server.key},
      {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)server.certificate},
      {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
      {MHD_OPTION_END, 0, NULL},
  };
  return mhd.start_daemon(flags, 0, NULL, NULL, on_request, server.context, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
}

bool cguest_look_up(struct MHD_Connection *connection, enum cguest_part part, const char *name, const char **value,
                    size_t *count) {
  enum MHD_ValueKind kinds[] = {MHD_HEADER_KIND, MHD_COOKIE_KIND, MHD_GET_ARGUMENT_KIND};
  return mhd.lookup_connection_value_n(connection, kinds[part], name, strlen(name), value, count) == MHD_YES;
}

int cguest_socket_of(struct MHD_Connection *connection) {
  return mhd.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

struct MHD_Response *cguest_response_of_bytes(const void *bytes, size_t count) {
  return mhd.create_response_from_buffer(count, (void *)bytes, MHD_RESPMEM_MUST_COPY);
}

struct MHD_Response *cguest_response_of_reader(uint64_t size, void *context,
                                               ssize_t (*read)(void *, uint64_t, char *, size_t), void (*release)(void *)) {
  return mhd.create_response_from_callback(size, running.connection_bytes, read, context, release);
}

bool cguest_add_header(struct MHD_Response *response, const char *name, const char *value) {
  return mhd.add_response_header(response, name, value) == MHD_YES;
}

bool cguest_queue(struct MHD_Connection *connection, unsigned status, struct MHD_Response *response) {
  return mhd.queue_response(connection, status, response) == MHD_YES;
}

void cguest_release(struct MHD_Response *response) { mhd.destroy_response(response); }

int cguest_unacknowledged_bytes(int socket) {
  int count = -1;
  struct pollfd state = {.fd = socket};
  if (ioctl(socket, SIOCOUTQ, &count) != 0) return -1;
  return count > 0 && poll(&state, 1, 0) != 0 ? -1 : count;
}

bool cguest_load_qr(struct cguest_qr *functions) {
  void *library = dlopen("libqrencode.so.4", RTLD_LAZY);
  return library && (functions->encode = dlsym(library, "QRcode_encodeString8bit")) &&
         (functions->release = dlsym(library, "QRcode_free"));
}
