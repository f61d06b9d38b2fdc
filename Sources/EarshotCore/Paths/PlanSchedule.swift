/// When the dials are planned next. A plan looks at every route, so in a crowd one plan serves all the news of a
/// short while. Otherwise the work would grow with the square of the crowd.
struct PlanSchedule {
  /// With no more routes than this, all news is acted on at once.
  private static let fewRoutes: Int = 32
  private static let restForEachRoute: Duration = .microseconds(100)

  private var wanted: Instant?
  private var restsUntil: Instant = Instant(nanoseconds: .min)

  var due: Instant? { wanted.map { max($0, restsUntil) } }

  func isDue(at now: Instant) -> Bool { due.map { $0 <= now } ?? false }

  mutating func request() { wanted = restsUntil }

  mutating func notePlan(of routes: Int, at now: Instant, next: Instant?) {
    (wanted, restsUntil) = (next, now + Self.restForEachRoute * max(0, routes - Self.fewRoutes))
  }
}
