// Preloaded into the shell by tests/e2e/test_faults.py. It numbers the calls that change a lake's folder, from 1.
//
//   FAULT_FOLDER  The lake, as a canonical path
//   FAULT_TRACE   A file that gets a line for each call, before it is made: its kind and its path within the lake
//   FAULT_AT      The number of the call to strike
//   FAULT_MODE    `once` fails that call, `onwards` also all later ones, and `kill` ends the process before it

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <string>
#include <string_view>

namespace {

namespace fs = std::filesystem;

std::string Setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

class Injector {
 public:
  bool Strikes(std::string_view kind, const fs::path& path) {
    const std::string name = path.lexically_relative(folder_);
    // A background thread writes the jobs, so those calls have no fixed place among the others.
    if (name.empty() || name.starts_with("..") || name.starts_with("jobs.db")) return false;
    const std::scoped_lock lock(mutex_);
    std::ofstream(trace_, std::ios::app) << kind << ' ' << name << '\n';
    if (++calls_ < at_) return false;
    if (mode_ == "kill") std::raise(SIGKILL);
    return calls_ == at_ || mode_ == "onwards";
  }

 private:
  fs::path folder_ = Setting("FAULT_FOLDER");
  fs::path trace_ = Setting("FAULT_TRACE");
  std::string mode_ = Setting("FAULT_MODE");
  int at_ = std::stoi(Setting("FAULT_AT"));
  int calls_ = 0;
  std::mutex mutex_;
};

bool Strikes(std::string_view kind, const fs::path& path) {
  // Never destroyed, as files are still written while the process ends.
  static auto* const injector = new Injector;
  return injector->Strikes(kind, path);
}

fs::path PathOf(int descriptor) {
  std::error_code closed;
  return fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor), closed);
}

/// Fails, or calls the function that `symbol` would name without this library.
template <class Result = int, class... Arguments>
Result Call(const char* symbol, std::string_view kind, const fs::path& path, Arguments... arguments) {
  if (!Strikes(kind, path)) return reinterpret_cast<Result (*)(Arguments...)>(::dlsym(RTLD_NEXT, symbol))(arguments...);
  errno = kind == "sync" || kind == "remove" ? EIO : ENOSPC;
  return -1;
}

int CallOpen(const char* symbol, const char* path, int flags, mode_t mode) {
  const bool creates = (flags & O_CREAT) != 0 && ::access(path, F_OK) != 0;
  return Call(symbol, "create", creates ? path : "", path, flags, mode);
}

}  // namespace

// The labels give them the C library's names, with no clash against the declarations in its headers.
extern "C" {
int Open(const char* path, int flags, mode_t mode) asm("open");
int Open64(const char* path, int flags, mode_t mode) asm("open64");
int MakeFolder(const char* path, mode_t mode) asm("mkdir");
ssize_t Write(int file, const void* bytes, size_t size) asm("write");
ssize_t WriteAt(int file, const void* bytes, size_t size, off_t offset) asm("pwrite");
ssize_t WriteAt64(int file, const void* bytes, size_t size, off_t offset) asm("pwrite64");
int Truncate(int file, off_t size) asm("ftruncate");
int Truncate64(int file, off_t size) asm("ftruncate64");
int Sync(int file) asm("fsync");
int SyncData(int file) asm("fdatasync");
int Rename(const char* from, const char* to) asm("rename");
int Unlink(const char* path) asm("unlink");
int Remove(const char* path) asm("remove");
int RemoveFolder(const char* path) asm("rmdir");
}

int Open(const char* path, int flags, mode_t mode) { return CallOpen("open", path, flags, mode); }
int Open64(const char* path, int flags, mode_t mode) { return CallOpen("open64", path, flags, mode); }
int MakeFolder(const char* path, mode_t mode) { return Call("mkdir", "create", path, path, mode); }

ssize_t Write(int file, const void* bytes, size_t size) {
  return Call<ssize_t>("write", "write", PathOf(file), file, bytes, size);
}

ssize_t WriteAt(int file, const void* bytes, size_t size, off_t offset) {
  return Call<ssize_t>("pwrite", "write", PathOf(file), file, bytes, size, offset);
}

ssize_t WriteAt64(int file, const void* bytes, size_t size, off_t offset) {
  return Call<ssize_t>("pwrite64", "write", PathOf(file), file, bytes, size, offset);
}

int Truncate(int file, off_t size) { return Call("ftruncate", "write", PathOf(file), file, size); }
int Truncate64(int file, off_t size) { return Call("ftruncate64", "write", PathOf(file), file, size); }
int Sync(int file) { return Call("fsync", "sync", PathOf(file), file); }
int SyncData(int file) { return Call("fdatasync", "sync", PathOf(file), file); }
int Rename(const char* from, const char* to) { return Call("rename", "create", to, from, to); }
int Unlink(const char* path) { return Call("unlink", "remove", path, path); }
int Remove(const char* path) { return Call("remove", "remove", path, path); }
int RemoveFolder(const char* path) { return Call("rmdir", "remove", path, path); }
