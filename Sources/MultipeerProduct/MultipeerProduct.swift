// This module is empty. On Apple's systems it is the product MultipeerConnectivity, so that an app's import finds
// Apple's framework there.
