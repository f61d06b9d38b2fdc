/// What a batch of records says about files. It is acted on after the rest of the batch.
enum FileNews {
  case withdrawn(id: String, by: PeerID)
  case note(FileNote, by: PeerID, in: RoomID, age: Int64)
  case query([UInt8], author: PeerID, wantsOffer: Bool, from: PeerID, in: RoomID)
  case state(String, hops: Int?, from: PeerID)
}
