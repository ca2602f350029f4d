#pragma once

#include <filesystem>
#include <string>

namespace accelsched::kube {

/// Where the API server is, and how both sides prove who they are. Certificates and keys are PEM.
struct Connection {
  std::string server{};
  /// If empty, the system's authorities are trusted.
  std::string authority{};
  std::string proxy{};
  std::string token{};
  /// Read again from time to time, since a service account's token rotates.
  std::filesystem::path token_file{};
  std::string certificate{};
  std::string key{};
  std::string home_namespace = "default";
};

/// The file's current context. Throws `InvalidInput`, whose message never holds a credential.
Connection read_kubeconfig(const std::filesystem::path& path);

/// That of the pod in which this runs. Throws `InvalidInput` outside one.
Connection read_service_account(const std::filesystem::path& folder);

/// The file's content without the line break at its end.
std::string read_line(const std::filesystem::path& path);

}  // namespace accelsched::kube
