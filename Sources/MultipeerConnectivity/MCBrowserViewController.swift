import Foundation

/// Declared so that the compiler can say what to use instead.
@available(*, unavailable, message: "it needs UIKit or AppKit; list the peers that MCNearbyServiceBrowser finds")
open class MCBrowserViewController: NSObject {}

/// Declared so that the compiler can say what to use instead.
@available(*, unavailable, message: "MCBrowserViewController needs UIKit or AppKit; use MCNearbyServiceBrowserDelegate")
public protocol MCBrowserViewControllerDelegate: NSObjectProtocol {}
