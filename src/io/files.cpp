#include <accelsched/io/files.hpp>

#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <list>
#include <memory>
#include <system_error>

#include "bytes.hpp"

namespace accelsched::io {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void fail(const fs::path& path, const std::string& action) {
  const std::string cause = std::generic_category().message(errno);
  throw FileError(path.string(), "cannot " + action + ": " + cause);
}

bool is_utf16(std::string_view bytes) {
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
}

/// Calls `read_block(buffer, size)` until it returns 0, or `is_enough(bytes, last_block)`.
template <class ReadBlock, class Enough>
std::string read_until(const fs::path& path, int descriptor, ReadBlock read_block,
                       Enough is_enough) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0) fail(path, "read");
  const auto expect_room = [&](std::size_t size) {
    if (size > max_file_size) throw FileError(path.string(), "is larger than 1 GiB");
    return size;
  };
  std::string bytes;
  if (S_ISREG(status.st_mode)) bytes.reserve(expect_room(static_cast<std::size_t>(status.st_size)));
  std::array<char, 1U << 16U> block{};
  while (const std::size_t size = read_block(block.data(), block.size())) {
    expect_room(bytes.size() + size);
    bytes.append(block.data(), size);
    if (is_enough(bytes, std::string_view{block.data(), size})) break;
  }
  return bytes;
}

/// zlib passes a file that is not gzipped through as it is.
std::string read_unzipped(const fs::path& path) {
  // Standard input may be a socket, which cannot be opened by its name.
  const int descriptor =
      path == "/dev/stdin" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail(path, "read");
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file{gzdopen(descriptor, "rb"), gzclose};
  if (!file) {
    close(descriptor);
    throw std::bad_alloc{};
  }
  const auto read_block = [&](char* block, std::size_t size) {
    const std::size_t count = gzfread(block, 1, size, file.get());
    int error = Z_OK;
    gzerror(file.get(), &error);
    if (error == Z_ERRNO) fail(path, "read");
    if (error != Z_OK) throw FileError(path.string(), "is gzipped, and damaged or cut short");
    return count;
  };
  // `decode` refuses a NUL, so the rest of a binary file or a device need not be read.
  const auto is_binary = [](std::string_view bytes, std::string_view block) {
    return !is_utf16(bytes) && block.find('\0') != std::string_view::npos;
  };
  return read_until(path, descriptor, read_block, is_binary);
}

/// The bytes as UTF-8 without a byte order mark. Converting UTF-8 to itself checks it. A zero byte
/// is an error too: no text has one.
std::string decode(const fs::path& path, std::string bytes) {
  const bool wide = is_utf16(bytes);
  const std::string encoding = wide ? "UTF-16" : "UTF-8";
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) fail(path, "decode " + encoding);
  const std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> owner{converter,
                                                                                iconv_close};
  std::string text(bytes.size() + (wide ? bytes.size() / 2 : 0), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  text.resize(std::min(text.size() - out_left, text.find('\0')));
  if (in_left != 0 || text.data() + text.size() != out) {
    const auto line = static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n')) + 1;
    throw FileError(path.string(), line, 0, "is not " + encoding + " text; save it as UTF-8");
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

bool write_all(std::FILE* file, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0;
}

/// Standard output or error if it goes to this file, which must then not be replaced under it.
std::FILE* standard_stream_on(const struct stat& file) {
  for (std::FILE* stream : {stdout, stderr}) {
    struct stat open {};
    if (fstat(fileno(stream), &open) == 0 && open.st_dev == file.st_dev &&
        open.st_ino == file.st_ino)
      return stream;
  }
  return nullptr;
}

/// Holds the new text of a file beside it, until `put_in_place` renames it over the old one.
class TemporaryFile {
 public:
  explicit TemporaryFile(const TextFile& file) : path_(file.name), target_(file.name) {}
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    std::error_code ignored;
    if (!temporary_.empty()) fs::remove(temporary_, ignored);
  }

  void write(std::string_view text) {
    struct stat old {};
    const bool exists = stat(path_.c_str(), &old) == 0;
    if (std::FILE* stream = exists ? standard_stream_on(old) : nullptr) {
      if (!write_all(stream, text)) fail(path_, "write");
      return;
    }
    if (exists && !S_ISREG(old.st_mode)) {
      const File stream{std::fopen(path_.c_str(), "wb")};
      if (!stream || !write_all(stream.get(), text)) fail(path_, "write");
      return;
    }
    if (exists ? access(path_.c_str(), W_OK) != 0 : errno != ENOENT) fail(path_, "write");
    if (exists) target_ = fs::canonical(path_);
    const File file = open();
    const int descriptor = fileno(file.get());
    if ((exists && fchmod(descriptor, old.st_mode & 0777U) != 0) || !write_all(file.get(), text) ||
        fsync(descriptor) != 0) {
      fail(path_, "write");
    }
  }

  void put_in_place() {
    if (temporary_.empty()) return;
    if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail(path_, "write");
    temporary_.clear();
    sync_folder_of(target_);
  }

 private:
  File open() {
    for (unsigned attempt = 0;; ++attempt) {
      const fs::path name = target_.parent_path() / (".accelsched-" + std::to_string(getpid()) +
                                                     '-' + std::to_string(attempt));
      if (File file{std::fopen(name.c_str(), "wbx")}) {
        temporary_ = name;
        return file;
      }
      if (errno != EEXIST) fail(path_, "write");
    }
  }

  fs::path path_;
  fs::path target_;
  fs::path temporary_;
};

}  // namespace

void sync_folder_of(const fs::path& path) {
  const int folder = ::open((path.parent_path() / ".").c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

std::string read_bytes(const fs::path& path) {
  const File file{std::fopen(path.c_str(), "rb")};
  if (!file) fail(path, "read");
  const auto read_block = [&](char* block, std::size_t size) {
    const std::size_t count = std::fread(block, 1, size, file.get());
    if (std::ferror(file.get()) != 0) fail(path, "read");
    return count;
  };
  return read_until(path, fileno(file.get()), read_block,
                    [](std::string_view, std::string_view) { return false; });
}

TextFile read_text(const fs::path& path) {
  return {path.string(), decode(path, read_unzipped(path))};
}

void write_texts(std::span<const TextFile> files) {
  std::list<TemporaryFile> temporaries;
  for (const TextFile& file : files) temporaries.emplace_back(file).write(file.text);
  for (TemporaryFile& temporary : temporaries) temporary.put_in_place();
}

void write_text(const fs::path& path, std::string_view text) {
  const TextFile file{path.string(), std::string(text)};
  write_texts({&file, 1});
}

}  // namespace accelsched::io
