import Glibc

/// The process's environment, and the XDG folders that follow from it.
package enum Environment {
  /// Nil if the variable is unset or empty.
  package static func variable(_ name: String) -> String? {
    getenv(name).map { String(cString: $0) }.flatMap { $0.isEmpty ? nil : $0 }
  }

  package static var home: String {
    variable("HOME") ?? getpwuid(geteuid()).map { String(cString: $0.pointee.pw_dir) } ?? "/"
  }

  package static var configHome: String { absolutePath(in: "XDG_CONFIG_HOME") ?? "\(home)/.config" }
  package static var dataHome: String { absolutePath(in: "XDG_DATA_HOME") ?? "\(home)/.local/share" }

  /// Earshot's folder for sockets and local adverts, created for the owner alone.
  package static func runtimeFolder() throws(SystemError) -> String {
    // `su` leaves another user's runtime directory in the environment.
    if let base = absolutePath(in: "XDG_RUNTIME_DIR"), (try? Files.makePrivateFolder("\(base)/earshot")) != nil {
      return "\(base)/earshot"
    }
    return try lastingRuntimeFolder()
  }

  /// The same, where there is no login session or it has ended.
  package static func lastingRuntimeFolder() throws(SystemError) -> String {
    let folder = "/tmp/earshot-\(geteuid())"
    try Files.makePrivateFolder(folder)
    return folder
  }

  /// The XDG specification says to ignore a relative path.
  private static func absolutePath(in name: String) -> String? {
    variable(name).flatMap { $0.hasPrefix("/") ? $0 : nil }
  }
}
