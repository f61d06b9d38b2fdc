/// The bytes and other values that can be reached from `root`. Reflection finds a list that grows wherever it is.
func footprint(of root: AnyObject) -> Int {
  var visited: Set<ObjectIdentifier> = []
  var waiting: [Any] = [root]
  var total = 0
  while let value = waiting.popLast() {
    total += 1
    if type(of: value) == [UInt8].self || type(of: value) == ArraySlice<UInt8>.self {
      total += (value as? any Collection)?.count ?? 0
    } else if !(type(of: value) is AnyClass) || visited.insert(ObjectIdentifier(value as AnyObject)).inserted {
      waiting += Mirror(reflecting: value).children.map(\.value)
    }
  }
  return total
}
