// This module is empty. It is the target of the product MultipeerConnectivity, and depends on the module of that name
// on Linux alone, so that an app which is also built for Apple's systems gets Apple's framework there.
