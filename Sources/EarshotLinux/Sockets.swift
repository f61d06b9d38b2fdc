import CLinux
import EarshotCore
import EarshotTransport
import Glibc

/// Socket calls that every address family shares.
package enum Sockets {
  /// A non-blocking, close-on-exec socket.
  package static func open(family: Int32, type: __socket_type, protocol number: Int32 = 0) throws(SystemError) -> Int32
  {
    let flags = Int32(type.rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue)
    return try systemCall("socket") { socket(family, flags, number) }
  }

  package static func setOption<Value: BitwiseCopyable>(
    _ descriptor: Int32, level: Int32, name: Int32, to value: Value
  ) throws(SystemError) {
    try systemCall("setsockopt") {
      withUnsafeBytes(of: value) { setsockopt(descriptor, level, name, $0.baseAddress, socklen_t($0.count)) }
    }
  }

  /// `blank` is any value of the option's type.
  package static func option<Value: BitwiseCopyable>(_ descriptor: Int32, level: Int32, name: Int32, blank: Value)
    -> Value?
  {
    var value = blank
    var size = socklen_t(MemoryLayout<Value>.size)
    return withUnsafeMutableBytes(of: &value) { getsockopt(descriptor, level, name, $0.baseAddress, &size) } == 0
      ? value : nil
  }

  /// `address` is any `sockaddr_…` struct.
  package static func bind<Address: BitwiseCopyable>(_ descriptor: Int32, to address: Address) throws(SystemError) {
    try systemCall("bind") { withSocketAddress(address) { Glibc.bind(descriptor, $0, $1) } }
  }

  /// Waits until the socket is connected. Cancellation throws `ECANCELED`. The caller closes the descriptor.
  package static func connect<Address: BitwiseCopyable>(
    _ descriptor: Int32, to address: Address
  ) async throws(SystemError) {
    if try !beginConnecting(descriptor, to: address) { try await finishConnecting(descriptor) }
  }

  /// The first half of `connect`. Returns whether the socket is connected already.
  @discardableResult
  package static func beginConnecting<Address: BitwiseCopyable>(
    _ descriptor: Int32, to address: Address
  ) throws(SystemError) -> Bool {
    do {
      try systemCall("connect") { withSocketAddress(address) { Glibc.connect(descriptor, $0, $1) } }
      return true
    } catch {
      guard error.number == EINPROGRESS else { throw error }
      return false
    }
  }

  /// The second half of `connect`.
  package static func finishConnecting(_ descriptor: Int32) async throws(SystemError) {
    let settled = Promise<Void>()
    let registration = try Reactor.shared.watch(descriptor, for: [.writable, .edgeTriggered]) { _ in settled.fulfil(())
    }
    defer { Reactor.shared.unwatch(registration) }
    guard (try? await settled.value()) != nil else { throw SystemError("connect", number: ECANCELED) }
    var failure: Int32 = 0
    var size = socklen_t(MemoryLayout<Int32>.size)
    try systemCall("getsockopt") { getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &failure, &size) }
    if failure != 0 { throw SystemError("connect", number: failure) }
  }

  private static func withSocketAddress<Address: BitwiseCopyable>(
    _ address: Address, _ call: (UnsafePointer<sockaddr>, socklen_t) -> Int32
  ) -> Int32 {
    withUnsafePointer(to: address) {
      call(UnsafeRawPointer($0).assumingMemoryBound(to: sockaddr.self), socklen_t(MemoryLayout<Address>.size))
    }
  }
}
