import ChatControl

@testable import ChatGuests

extension FuzzTarget {
  /// What the guest page's own code reads of a request, and the mark on a guest's message in a room.
  static let guests: FuzzTarget = FuzzTarget(
    "guests", texts: ["[guest Kim] hello] there", "bytes=12-", " Zoë ", "a\"\r\n;é.txt"]
  ) { input in
    let text = String(decoding: input, as: UTF8.self)
    if let post = GuestPost(wholeText: text) { precondition(Array(post.wholeText.utf8) == Array(text.utf8)) }
    if let name = try? Guest.checkedName(text) {
      let post = GuestPost(name: name, text: "] \(text)")
      precondition(GuestPost(wholeText: post.wholeText) == post)
    }
    precondition((0..<100).contains(Downloads.start(ofRange: text, size: 100) ?? 0))
    let encodedName = Downloads.disposition(for: text).utf8.dropFirst("attachment; filename*=UTF-8''".count)
    precondition(encodedName.allSatisfy { (33..<127).contains($0) && !"\";,'/".utf8.contains($0) })
  }
}
