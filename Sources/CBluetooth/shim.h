#pragma once

#include <bluetooth/bluetooth.h>
#include <bluetooth/hci.h>
#include <bluetooth/hci_lib.h>
#include <bluetooth/l2cap.h>
#include <bluetooth/rfcomm.h>
#include <sys/ioctl.h>

/// Whether the adapter has a classic link to `device` that the device opened. Swift cannot import the request's number.
static inline int earshot_was_paged_by(int controller, bdaddr_t device) {
  struct {
    struct hci_conn_info_req request;
    struct hci_conn_info answer;
  } query = {.request = {.bdaddr = device, .type = ACL_LINK}};
  return ioctl(controller, HCIGETCONNINFO, &query) == 0 && !query.answer.out;
}
