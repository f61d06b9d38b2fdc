/// Decides whom to ask for the entries that we lack. One member is asked at a time, so that each entry comes once.
struct LogFetcher {
  typealias Request = (peer: PeerID, log: LogRef, after: Int64)

  private struct Fetch {
    let author: PeerID
    var length: Int64
    /// Oldest first. Each is used once, so one who offers and does not give goes to the back.
    var offers: [(peer: PeerID, length: Int64)] = []
    var asked: (peer: PeerID, length: Int64)?
    /// Ticks since the log last grew or was asked for.
    var age: Int = 0
    /// Ticks since its source last sent an entry of any log.
    var silence: Int = 0
  }

  static let tick: Duration = .seconds(1)
  /// In ticks: how long an author's own delivery is waited for, a member who was asked, and either while it sends others.
  private static let (patienceWithAuthor, patienceWithCarrier, longestWait): (Int, Int, Int) = (2, 5, 60)
  /// The rest are offered again at the next meeting.
  private static let mostOffersPerPeer: Int = 8192

  private var fetches: [LogRef: Fetch] = [:]
  private var offerCounts: [PeerID: Int] = [:]
  private var recentSources: Set<PeerID> = []

  var isIdle: Bool { fetches.isEmpty }

  /// `length` is how much of the log we hold.
  mutating func noteOffer(_ head: LogHead, of log: LogRef, from peer: PeerID, length: Int64, _ directory: Directory)
    -> Request?
  {
    var fetch = fetches[log] ?? Fetch(author: head.author, length: length)
    if let asked = fetch.asked, asked.peer == peer, head.position.number <= asked.length { return nil }
    if let index = fetch.offers.firstIndex(where: { $0.peer == peer }) {
      fetch.offers[index].length = head.position.number
    } else {
      guard offerCounts[peer, default: 0] < Self.mostOffersPerPeer else { return nil }
      offerCounts[peer, default: 0] += 1
      fetch.offers.append((peer, head.position.number))
    }
    fetches[log] = fetch
    return askAtOnce(for: log, directory)
  }

  mutating func noteGrowth(of log: LogRef, to length: Int64, from source: PeerID, _ directory: Directory) -> Request? {
    recentSources.insert(source)
    guard var fetch = fetches[log] else { return nil }
    (fetch.length, fetch.age, fetch.silence) = (length, 0, 0)
    fetch.offers.removeAll { $0.length <= length }
    if fetch.asked?.length ?? 0 <= length { fetch.asked = nil }
    fetches[log] = fetch.asked == nil && fetch.offers.isEmpty ? nil : fetch
    return askAtOnce(for: log, directory)
  }

  mutating func advance(_ directory: Directory) -> [Request] {
    var requests: [Request] = []
    offerCounts = [:]
    for (log, var fetch) in fetches.sorted(by: { $0.key < $1.key }) {
      fetch.age += 1
      fetch.silence = recentSources.contains(fetch.asked?.peer ?? fetch.author) ? 0 : fetch.silence + 1
      fetches[log] = fetch
      for offer in fetch.offers { offerCounts[offer.peer, default: 0] += 1 }
      let isWaiting = fetch.asked.map { directory.state(of: $0.peer) == .connected } == true
      let patience = isWaiting ? Self.patienceWithCarrier : Self.patienceWithAuthor
      guard fetch.silence >= patience || fetch.age >= Self.longestWait else { continue }
      let next = fetch.offers.firstIndex { directory.isNeighbour($0.peer) } ?? fetch.offers.indices.first
      if let next { requests += [ask(next, for: log)].compactMap(\.self) } else { fetches[log] = nil }
    }
    recentSources = []
    return requests
  }

  /// An author who is next to us delivers by itself.
  private mutating func askAtOnce(for log: LogRef, _ directory: Directory) -> Request? {
    guard let fetch = fetches[log], fetch.asked == nil, !directory.isNeighbour(fetch.author) else { return nil }
    return fetch.offers.firstIndex { directory.isNeighbour($0.peer) }.flatMap { ask($0, for: log) }
  }

  private mutating func ask(_ index: Int, for log: LogRef) -> Request? {
    guard var fetch = fetches[log] else { return nil }
    let offer = fetch.offers.remove(at: index)
    (fetch.asked, fetch.age, fetch.silence) = (offer, 0, 0)
    fetches[log] = fetch
    return (offer.peer, log, fetch.length)
  }
}
