#include <accelsched/io/files.hpp>

#include <sys/resource.h>

#include <csignal>

#include "support/catch.hpp"
#include "support/scratch_folder.hpp"

namespace accelsched::io {

using namespace std::string_literals;
namespace fs = std::filesystem;

TEST_CASE("Text is read as UTF-8 whichever Unicode form it was saved in") {
  const testing::ScratchFolder folder;
  folder.write("file", GENERATE("n\xc3\xa9\n"s, "\xef\xbb\xbfn\xc3\xa9\n"s,
                                "\xff\xfen\0\xe9\0\n\0"s, "\xfe\xff\0n\0\xe9\0\n"s));
  CHECK(read_text(folder / "file").text == "n\xc3\xa9\n");
}

TEST_CASE("What is not text is an error that says where") {
  const testing::ScratchFolder folder;
  folder.write("file", GENERATE("ok\nn\xe9\n"s, "ok\nn\0"s));
  CHECK_THROWS_WITH(read_text(folder / "file"), mentions("file:2: is not UTF-8 text"));
  CHECK_THROWS_WITH(read_text(folder / "absent"), mentions("absent: cannot read: No such file"));
  CHECK_THROWS_WITH(read_text(folder / "."), mentions("Is a directory"));
}

TEST_CASE("Writing goes through a link and keeps the file's permissions") {
  const testing::ScratchFolder folder;
  folder.write("real", "old");
  fs::permissions(folder / "real", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real", folder / "link");

  write_text(folder / "link", "new");
  CHECK(folder.read("real") == "new");
  CHECK(fs::status(folder / "real").permissions() ==
        (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(folder.file_count() == 2);
}

TEST_CASE("A write that fails half way leaves the old file and nothing else") {
  const testing::ScratchFolder folder;
  folder.write("file", "old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tiny{16, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tiny);
  std::string message;
  try {
    write_text(folder / "file", std::string(1000, 'x'));
  } catch (const FileError& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  static_cast<void>(std::signal(SIGXFSZ, handler));

  CHECK_THAT(message, mentions("cannot write: File too large"));
  CHECK(folder.read("file") == "old");
  CHECK(folder.file_count() == 1);
}

}  // namespace accelsched::io
