// Only the kernel's socket types and numbers are taken from these headers. Nothing links libbluetooth, which is GPL.
#pragma once

#include <bluetooth/bluetooth.h>
#include <bluetooth/hci.h>
#include <bluetooth/l2cap.h>
#include <bluetooth/rfcomm.h>
#include <sys/ioctl.h>

/// The kernel's LE_LINK, which the headers leave out.
static const int earshot_le_link = 0x80;

/// Describes the adapter's connection to `device`, or returns -1. Swift cannot import the request's number.
static inline int earshot_connection_info(int controller, bdaddr_t device, uint8_t type, struct hci_conn_info *info) {
  struct {
    struct hci_conn_info_req request;
    struct hci_conn_info answer;
  } query = {.request = {.bdaddr = device, .type = type}};
  int result = ioctl(controller, HCIGETCONNINFO, &query);
  *info = query.answer;
  return result;
}
