import ChatModel

/// All of `earshot`. It is not in the executable's own module, which the fuzzer could not link to.
@MainActor
package func runCommandLine() async {
  Console.holdClosedDescriptors()
  do {
    try await Invocation(words: Invocation.processArguments()).run()
  } catch {
    Console.exit(with: Failure(error))
  }
}
