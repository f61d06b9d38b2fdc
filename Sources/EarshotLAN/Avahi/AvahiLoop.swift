import CAvahi
import EarshotLinux
import EarshotTransport
import Glibc

/// The one thread on which libavahi-client runs, since its calls block on D-Bus.
enum AvahiLoop {
  static let reactor: Reactor = Reactor()

  /// The reactor, in the shape that Avahi takes an event loop.
  nonisolated(unsafe) static let poll: UnsafePointer<AvahiPoll> = {
    let table = UnsafeMutablePointer<AvahiPoll>.allocate(capacity: 1)
    table.initialize(
      to: AvahiPoll(
        userdata: nil,
        watch_new: { _, descriptor, events, callback, context in
          Watch(descriptor, events: events, callback: callback, context: context).map {
            OpaquePointer(Unmanaged.passRetained($0).toOpaque())
          }
        },
        watch_update: { handle, events in Watch.behind(handle)?.takeUnretainedValue().change(to: events) },
        watch_get_events: { handle in AvahiWatchEvent(Watch.behind(handle)?.takeUnretainedValue().happened ?? 0) },
        watch_free: { handle in Watch.behind(handle)?.takeRetainedValue().end() },
        timeout_new: { _, time, callback, context in
          let timeout = Timeout(callback: callback, context: context)
          timeout.set(to: time)
          return OpaquePointer(Unmanaged.passRetained(timeout).toOpaque())
        },
        timeout_update: { handle, time in Timeout.behind(handle)?.takeUnretainedValue().set(to: time) },
        timeout_free: { handle in Timeout.behind(handle)?.takeRetainedValue().set(to: nil) }))
    return UnsafePointer(table)
  }()
}

/// An object that Avahi holds by an opaque pointer, and hands back to callbacks.
protocol AvahiContext: AnyObject {}

extension AvahiContext {
  /// Does not retain the object.
  var pointer: UnsafeMutableRawPointer { Unmanaged.passUnretained(self).toOpaque() }

  static func behind(_ handle: OpaquePointer?) -> Unmanaged<Self>? {
    handle.map { Unmanaged.fromOpaque(UnsafeRawPointer($0)) }
  }

  static func from(_ context: UnsafeMutableRawPointer?) -> Self? {
    behind(OpaquePointer(context))?.takeUnretainedValue()
  }
}

/// Avahi's events are poll's, whose bits epoll shares.
private final class Watch: AvahiContext, @unchecked Sendable {
  private(set) var happened: UInt32 = 0
  /// libdbus watches one descriptor twice, which epoll allows only for a duplicate.
  private let duplicate: Int32
  private var registration: Reactor.Registration?

  init?(_ descriptor: Int32, events: AvahiWatchEvent, callback: AvahiWatchCallback?, context: UnsafeMutableRawPointer?)
  {
    duplicate = fcntl(descriptor, F_DUPFD_CLOEXEC, 0)
    nonisolated(unsafe) let context = context
    registration = try? AvahiLoop.reactor.watch(duplicate, for: Reactor.Events(rawValue: events.rawValue)) { events in
      self.happened = events.rawValue
      callback?(OpaquePointer(self.pointer), descriptor, AvahiWatchEvent(events.rawValue), context)
      self.happened = 0
    }
    if registration == nil {
      end()
      return nil
    }
  }

  func change(to events: AvahiWatchEvent) {
    if let registration { try? AvahiLoop.reactor.change(registration, to: Reactor.Events(rawValue: events.rawValue)) }
  }

  func end() {
    if let registration = registration.take() { AvahiLoop.reactor.unwatch(registration) }
    if duplicate >= 0 { close(duplicate) }
  }
}

private final class Timeout: AvahiContext, @unchecked Sendable {
  private let callback: AvahiTimeoutCallback?
  private let context: UnsafeMutableRawPointer?
  private var scheduled: ScheduledAction?

  init(callback: AvahiTimeoutCallback?, context: UnsafeMutableRawPointer?) {
    self.callback = callback
    self.context = context
  }

  /// `time` is on the wall clock; nil disarms.
  func set(to time: UnsafePointer<timeval>?) {
    scheduled?.cancel()
    scheduled = time.map { time in
      AvahiLoop.reactor.schedule(after: .microseconds(max(0, -avahi_age(time)))) {
        self.callback?(OpaquePointer(self.pointer), self.context)
      }
    }
  }
}
