// swift-tools-version: 6.0
import PackageDescription

/// A Debian library.
func library(_ name: String, pkgConfig: String?, apt: String) -> Target {
  .systemLibrary(name: name, pkgConfig: pkgConfig, providers: [.apt([apt])])
}

let base: [Target.Dependency] = ["EarshotCore", "EarshotTransport"]
let linux: [Target.Dependency] = base + ["CLinux", "EarshotLinux"]

let fuzzed: [Target.Dependency] = ["Earshot", "ChatControl", "ChatStore", "ChatService", "ChatCLI"]
/// `make fuzz` builds as a program what is otherwise a test.
let fuzz: Target =
  Context.environment["EARSHOT_FUZZ"] == nil
  ? .testTarget(name: "Fuzz", dependencies: fuzzed, exclude: ["run"])
  : .executableTarget(
    name: "Fuzz", dependencies: fuzzed, path: "Tests/Fuzz", exclude: ["run"], swiftSettings: [.define("FUZZING")])

// As one expression, these are too much for Swift 6.0 on a slow machine.
let cLibraries: [Target] = [
  .target(name: "CLinux"),
  .target(name: "CGuestLibraries"),
  library("COpenSSL", pkgConfig: "openssl", apt: "libssl-dev"),
  // Avahi's pkg-config file has a flag that SwiftPM warns about, and its headers need no search path.
  library("CAvahi", pkgConfig: nil, apt: "libavahi-client-dev"),
  library("CDBus", pkgConfig: "dbus-1", apt: "libdbus-1-dev"),
  // Only its headers are used, and pkg-config would link the library.
  library("CBluetooth", pkgConfig: nil, apt: "libbluetooth-dev"),
  library("CSQLite", pkgConfig: "sqlite3", apt: "libsqlite3-dev"),
  // These two have such flags as well.
  library("CUnicode", pkgConfig: nil, apt: "libutf8proc-dev"),
  library("CCurses", pkgConfig: nil, apt: "libncurses-dev"),
]
let libraries: [Target] = [
  .target(name: "EarshotCore"),
  .target(name: "EarshotTransport", dependencies: ["EarshotCore"]),
  .target(name: "EarshotSession", dependencies: base),
  .target(name: "EarshotLinux", dependencies: base + ["CLinux"]),
  .target(name: "EarshotTLS", dependencies: linux + ["COpenSSL"]),
  .target(name: "EarshotLAN", dependencies: linux + ["CAvahi"]),
  .target(name: "EarshotDBus", dependencies: linux + ["CDBus"]),
  .target(name: "EarshotBluetooth", dependencies: linux + ["EarshotDBus", "CBluetooth"]),
  .target(name: "EarshotWiFi", dependencies: linux + ["EarshotDBus"]),
  .target(
    name: "Earshot",
    dependencies: linux + ["EarshotSession", "EarshotTLS", "EarshotLAN", "EarshotBluetooth", "EarshotWiFi"]),
  .target(name: "EarshotTesting", dependencies: base + ["EarshotSession"]),
]
/// Without package access, the layer can use only what any app can.
let multipeer: [Target] = [
  .systemLibrary(name: "CMultipeerSubmodules"),
  .target(name: "MultipeerConnectivity", dependencies: ["Earshot", "CMultipeerSubmodules"], packageAccess: false),
]
let examples: [Target] = [
  .executableTarget(name: "ExampleHello", dependencies: ["Earshot"], path: "Sources/Examples/Hello"),
  .executableTarget(name: "ExampleChat", dependencies: ["Earshot"], path: "Sources/Examples/Chat"),
  .executableTarget(
    name: "ExampleMultipeer", dependencies: ["MultipeerConnectivity"], path: "Sources/Examples/Multipeer"),
]
let chat: [Target] = [
  .target(name: "ChatModel", dependencies: ["EarshotCore"]),
  .target(name: "ChatWire", dependencies: ["ChatModel"]),
  .target(name: "ChatControl", dependencies: linux + ["ChatModel"]),
  .target(
    name: "ChatStore", dependencies: linux + ["ChatModel", "CSQLite", "CUnicode"],
    // The Makefile names the static library for a release.
    linkerSettings: [.linkedLibrary(Context.environment["EARSHOT_UTF8PROC"] ?? "utf8proc")]),
  .target(name: "ChatCore", dependencies: ["ChatWire", "ChatStore"]),
  .target(
    name: "ChatPlatform", dependencies: linux + ["Earshot", "EarshotDBus", "EarshotWiFi", "ChatControl", "ChatStore"]),
  .target(name: "ChatService", dependencies: linux + ["Earshot", "ChatCore", "ChatControl", "ChatPlatform"]),
  .target(
    name: "ChatGuests", dependencies: linux + ["CGuestLibraries", "ChatPlatform"],
    resources: "index.html style.css icon.svg main.js host.js outbox.js view.js drawing.js".split(separator: " ").map {
      .embedInCode("Page/\($0)")
    }),
  .target(name: "ChatCLI", dependencies: linux + ["CCurses", "ChatWire", "ChatPlatform", "ChatService", "ChatGuests"]),
  .executableTarget(name: "ChatMain", dependencies: ["ChatCLI"]),
]
let testTools: [Target] = [
  .target(name: "TestSupport", path: "Tests/TestSupport"),
  .target(name: "EngineSimulation", dependencies: ["EarshotCore"], path: "Tests/EngineSimulation"),
  .target(name: "TransportContract", dependencies: base, path: "Tests/TransportContract"),
  .executableTarget(
    name: "TransportProbe", dependencies: linux + ["TransportContract", "EarshotBluetooth", "EarshotLAN"],
    path: "Tests/TransportProbe"),
  .executableTarget(name: "LibraryBench", dependencies: linux + ["Earshot"], path: "Tests/Benchmarks/Library"),
  .executableTarget(
    name: "MultipeerProbe", dependencies: ["MultipeerConnectivity"], path: "Tests/MultipeerProbe",
    swiftSettings: [.swiftLanguageMode(.v5)]),
  fuzz,
]
let tests: [Target] = [
  .testTarget(name: "EarshotCoreTests", dependencies: ["EarshotCore", "EngineSimulation", "TestSupport"]),
  .testTarget(name: "EarshotSessionTests", dependencies: ["EarshotSession", "EarshotTesting", "TransportContract"]),
  .testTarget(name: "EarshotTests", dependencies: ["Earshot", "EarshotTesting"]),
  .testTarget(name: "MultipeerTests", dependencies: ["MultipeerConnectivity", "EarshotTesting"]),
  .testTarget(name: "EarshotLinuxTests", dependencies: linux + ["TestSupport"]),
  .testTarget(name: "EarshotTLSTests", dependencies: ["EarshotTLS", "TestSupport"]),
  .testTarget(name: "EarshotLANTests", dependencies: ["EarshotLAN", "TransportContract", "TestSupport"]),
  .testTarget(name: "EarshotDBusTests", dependencies: ["EarshotDBus", "TestSupport"]),
  .testTarget(name: "EarshotBluetoothTests", dependencies: ["EarshotBluetooth", "TestSupport"]),
  .testTarget(name: "ChatCoreTests", dependencies: ["ChatCore", "EarshotLinux", "EngineSimulation"]),
  .testTarget(
    name: "ChatTests",
    dependencies: [
      "ChatControl", "ChatStore", "ChatService", "ChatCLI", "EarshotTesting", "EngineSimulation", "TestSupport",
    ]),
]

let package = Package(
  name: "Earshot",
  products: [
    .library(name: "Earshot", targets: ["Earshot"]),
    .library(name: "EarshotTesting", targets: ["EarshotTesting"]),
    .executable(name: "earshot", targets: ["ChatMain"]),
  ],
  targets: Array([cLibraries, libraries, multipeer, examples, chat, testTools, tests].joined())
)

// SwiftPM compiles a module again only when a direct dependency has changed. A change further down can alter the layout
// of a type too, and the program would then misread it. So every dependency is made a direct one.
var below: [String: Set<String>] = [:]
for target in package.targets where !target.dependencies.isEmpty {
  var names: Set<String> = []
  for case .byNameItem(let name, _) in target.dependencies { names.formUnion(below[name, default: []].union([name])) }
  below[target.name] = names
  target.dependencies = names.sorted().map { .byName(name: $0) }
}

// On Apple's systems the name is Apple's, so there the product is an empty module that brings ours only to a build for Linux.
#if os(Linux)
  package.products.append(.library(name: "MultipeerConnectivity", targets: ["MultipeerConnectivity"]))
#else
  let onLinux: Target.Dependency = .target(name: "MultipeerConnectivity", condition: .when(platforms: [.linux]))
  package.targets.append(.target(name: "MultipeerProduct", dependencies: [onLinux]))
  package.products.append(.library(name: "MultipeerConnectivity", targets: ["MultipeerProduct"]))
#endif

// The simulations are optimised, which would take many minutes for the whole package.
if Context.environment["EARSHOT_ONLY_SIMULATIONS"] != nil {
  package.products = []
  let needed = """
    CLinux CSQLite CUnicode EarshotCore EarshotTransport EarshotLinux ChatModel ChatWire ChatStore ChatCore
    TestSupport EngineSimulation EarshotCoreTests ChatCoreTests
    """
  package.targets.removeAll { !needed.split(whereSeparator: \.isWhitespace).contains($0.name[...]) }
}
