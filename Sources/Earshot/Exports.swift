@_exported import EarshotBluetooth
@_exported import EarshotCore
@_exported import EarshotLAN
@_exported import EarshotSession
@_exported import EarshotTLS
@_exported import EarshotTransport
