/// The error that `body` throws; nil if it throws none of that type. In Swift 6.0, `#expect(throws:)` returns nothing.
package func thrown<Failure: Error>(_ type: Failure.Type, by body: () throws -> Any?) -> Failure? {
  do { _ = try body() } catch { return error as? Failure }
  return nil
}

/// The same, for code that waits.
package func thrown<Failure: Error>(
  _ type: Failure.Type, isolation: isolated (any Actor)? = #isolation, by body: () async throws -> any Sendable
) async -> Failure? {
  do { _ = try await body() } catch { return error as? Failure }
  return nil
}
