// Runs inside an emulated machine: carries its mac80211_hwsim radio's frames to the others, over the named wire.
// Every frame counts as acknowledged, so a station that is out of range stays associated, and its frames vanish.
#include <arpa/inet.h>
#include <err.h>
#include <linux/genetlink.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <poll.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>

// From the kernel's mac80211_hwsim.h, which is not installed with its other headers.
enum { REGISTER = 1, FRAME, TX_STATUS };
enum { RECEIVER = 1, TRANSMITTER, DATA, FLAGS, RATE, SIGNAL, TX_INFO, COOKIE, FREQUENCY = 19, ATTRIBUTES };
enum { NO_ACK = 2, ACKED = 4 };
enum { ETHERTYPE = 0x88B5, LARGEST = 8192 };

struct message {
  struct nlmsghdr netlink;
  struct genlmsghdr generic;
  uint8_t attributes[2 * LARGEST];
};
struct value {
  const void *bytes;
  size_t size;
};

static const int32_t strength = -50;
static int kernel, wire;
static uint16_t family = GENL_ID_CTRL;
static struct sockaddr_ll everybody = {.sll_family = AF_PACKET, .sll_halen = 6, .sll_addr = {255, 255, 255, 255, 255, 255}};

static void tell_kernel(uint8_t command, const struct value values[ATTRIBUTES]) {
  static struct message message;
  size_t end = 0;
  for (int type = 0; type < ATTRIBUTES; type++) {
    if (!values[type].bytes) continue;
    struct nlattr header = {NLA_HDRLEN + values[type].size, type};
    memcpy(message.attributes + end, &header, NLA_HDRLEN);
    memcpy(message.attributes + end + NLA_HDRLEN, values[type].bytes, values[type].size);
    end += NLA_ALIGN(header.nla_len);
  }
  message.netlink = (struct nlmsghdr){NLMSG_LENGTH(GENL_HDRLEN + end), family, NLM_F_REQUEST, 0, 0};
  message.generic = (struct genlmsghdr){command, 1, 0};
  send(kernel, &message, message.netlink.nlmsg_len, 0);
}

// Returns the command, or 0 for anything else, such as the refusal of a frame on another channel.
static int hear_kernel(struct value values[ATTRIBUTES]) {
  static struct message message;
  ssize_t size = recv(kernel, &message, sizeof message, 0) - NLMSG_LENGTH(GENL_HDRLEN);
  if (size <= 0 || message.netlink.nlmsg_type != family) return 0;
  for (ssize_t at = 0; at + NLA_HDRLEN <= size;) {
    struct nlattr *header = (struct nlattr *)(message.attributes + at);
    if (header->nla_type < ATTRIBUTES) values[header->nla_type] = (struct value){header + 1, header->nla_len - NLA_HDRLEN};
    at += NLA_ALIGN(header->nla_len);
  }
  return message.generic.cmd;
}

// On the wire, a frame follows four bytes of its frequency.
static void transmit(void) {
  struct value sent[ATTRIBUTES] = {0};
  if (hear_kernel(sent) != FRAME) return;
  struct iovec parts[] = {{(void *)sent[FREQUENCY].bytes, 4}, {(void *)sent[DATA].bytes, sent[DATA].size}};
  sendmsg(wire, &(struct msghdr){&everybody, sizeof everybody, parts, 2}, 0);
  uint32_t flags = *(const uint32_t *)sent[FLAGS].bytes;
  if (!(flags & NO_ACK)) flags |= ACKED;
  tell_kernel(TX_STATUS, (struct value[ATTRIBUTES]){[TRANSMITTER] = sent[TRANSMITTER], [TX_INFO] = sent[TX_INFO],
                                                    [COOKIE] = sent[COOKIE], [FLAGS] = {&flags, 4},
                                                    [SIGNAL] = {&strength, 4}});
}

static void receive(void) {
  static const uint8_t first_radio[6] = {0x42}, slowest[4];
  static uint8_t packet[LARGEST];
  ssize_t size = recv(wire, packet, sizeof packet, 0);
  if (size <= 4) return;
  tell_kernel(FRAME, (struct value[ATTRIBUTES]){[RECEIVER] = {first_radio, 6}, [FREQUENCY] = {packet, 4},
                                                [DATA] = {packet + 4, size - 4}, [RATE] = {slowest, 4},
                                                [SIGNAL] = {&strength, 4}});
}

static int open_socket(int domain, int protocol) {
  int buffer = 8 << 20, opened = socket(domain, SOCK_DGRAM, protocol);
  if (opened < 0 || setsockopt(opened, SOL_SOCKET, SO_RCVBUFFORCE, &buffer, sizeof buffer) < 0) err(1, "socket");
  return opened;
}

int main(int count, char **arguments) {
  if (count != 2) errx(2, "usage: wifi_relay INTERFACE");
  everybody.sll_protocol = htons(ETHERTYPE);
  everybody.sll_ifindex = if_nametoindex(arguments[1]);
  kernel = open_socket(AF_NETLINK, NETLINK_GENERIC);
  wire = open_socket(AF_PACKET, everybody.sll_protocol);
  if (bind(wire, (struct sockaddr *)&everybody, sizeof everybody) < 0) err(1, "%s", arguments[1]);

  static const char name[] = "MAC80211_HWSIM";
  struct value found[ATTRIBUTES] = {0};
  tell_kernel(CTRL_CMD_GETFAMILY, (struct value[ATTRIBUTES]){[CTRL_ATTR_FAMILY_NAME] = {name, sizeof name}});
  if (!hear_kernel(found)) errx(1, "mac80211_hwsim is not loaded");
  family = *(const uint16_t *)found[CTRL_ATTR_FAMILY_ID].bytes;
  tell_kernel(REGISTER, (struct value[ATTRIBUTES]){0});
  for (;;) {
    struct pollfd sources[] = {{kernel, POLLIN, 0}, {wire, POLLIN, 0}};
    poll(sources, 2, -1);
    if (sources[0].revents) transmit();
    if (sources[1].revents) receive();
  }
}
