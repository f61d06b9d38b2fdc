@_exported import ChatStore
@_exported import ChatWire
