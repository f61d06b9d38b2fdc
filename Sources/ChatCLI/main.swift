import ChatControl

do {
  try await Invocation(words: Invocation.processArguments()).run()
} catch {
  Console.exit(with: Failure(error))
}
