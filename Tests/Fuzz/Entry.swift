#if FUZZING
  import EarshotLinux
  import Glibc

  /// `Fuzz` lists the targets; `Fuzz CORPUS [OPTION...]` fuzzes the one that the corpus folder is named after.
  @main
  enum Entry {
    private typealias Driver =
      @convention(c) (
        UnsafeMutablePointer<Int32>, UnsafeMutablePointer<UnsafeMutablePointer<UnsafeMutablePointer<CChar>?>>,
        @convention(c) (UnsafePointer<UInt8>?, Int) -> Int32
      ) -> Int32

    fileprivate static let chosen: FuzzTarget? = FuzzTarget.all.first { target in
      CommandLine.arguments.dropFirst().first?.hasSuffix("/\(target)") == true
    }

    static func main() throws {
      guard let chosen else { return print(FuzzTarget.all.map(\.description).joined(separator: "\n")) }
      let corpus = CommandLine.arguments[1]
      try Files.makeFolders(corpus)
      for (number, sample) in chosen.samples.enumerated() {
        try Files.writeAtomically(sample, to: "\(corpus)/sample-\(number)")
      }
      var (count, words) = (CommandLine.argc, CommandLine.unsafeArgv)
      exit(unsafeBitCast(dlsym(nil, "LLVMFuzzerRunDriver"), to: Driver.self)(&count, &words, testOneInput))
    }
  }

  private func testOneInput(_ start: UnsafePointer<UInt8>?, _ count: Int) -> Int32 {
    Entry.chosen?.run(Array(UnsafeBufferPointer(start: start, count: count)))
    return 0
  }
#endif
