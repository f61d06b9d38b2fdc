// Its interface is in the library's own IDs and errors.
@_exported import EarshotCore
