#if !FUZZING
  import Testing

  /// Keeps the targets working between runs of `make fuzz`. They fail by trapping.
  struct FuzzTests {
    @Test(arguments: FuzzTarget.all)
    func noCutOrChangedByteOfASampleBreaksARule(target: FuzzTarget) {
      #expect(!target.samples.isEmpty)
      for sample in target.samples {
        for index in sample.indices.prefix(200) {
          target.run(Array(sample[...index]))
          target.run(sample[..<index] + [sample[index] ^ (1 << (index % 8))] + sample[(index + 1)...])
        }
      }
    }
  }
#endif
