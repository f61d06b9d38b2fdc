import CSQLite

/// Blanks the unused middle of each page of rows, as it is written to the main file.
///
/// `secure_delete` blanks a row where it is. But when SQLite rebuilds a page, it leaves the bytes of rows that have moved
/// out, and those copies would outlast a deletion. The layout is that of https://www.sqlite.org/fileformat.html#b_tree_pages.
final class PageWiper {
  /// A page that begins with a page's number could otherwise begin with the byte of `tableLeaf`.
  static let mostPages: Int = (Int(tableLeaf) << 24) - 1
  private static let tableLeaf: UInt8 = 13
  private static let headerBytes: Int = 8

  /// Ours, and right behind them the file's own.
  private let methods: UnsafeMutablePointer<sqlite3_io_methods> = .allocate(capacity: 2)

  /// Call it once for each connection, which must be closed before this goes.
  func attach(to handle: OpaquePointer?) {
    var file: UnsafeMutablePointer<sqlite3_file>?
    sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, &file)
    guard let file, let own = file.pointee.pMethods?.pointee else { return }
    methods.initialize(repeating: own, count: 2)
    methods.pointee.xWrite = { file, bytes, count, offset in
      var page = [UInt8](UnsafeRawBufferPointer(start: bytes, count: Int(count)))
      if count >= 512, offset % Int64(count) == 0 { PageWiper.wipe(&page) }
      return file?.pointee.pMethods[1].xWrite(file, page, count, offset) ?? SQLITE_IOERR
    }
    file.pointee.pMethods = UnsafePointer(methods)
  }

  deinit { methods.deallocate() }

  private static func wipe(_ page: inout [UInt8]) {
    let (rowCount, firstRow) = (Int(page[3]) << 8 | Int(page[4]), Int(page[5]) << 8 | Int(page[6]))
    let start = headerBytes + 2 * rowCount
    guard page[0] == tableLeaf, start < firstRow, firstRow <= page.count else { return }
    page.replaceSubrange(start..<firstRow, with: repeatElement(0, count: firstRow - start))
  }
}
