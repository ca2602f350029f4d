#include "curl_api.hpp"

#include <algorithm>
#include <array>

#include <accelsched/error.hpp>

#include "../log.hpp"

namespace accelsched::kube {
namespace {

using namespace std::chrono_literals;

/// Watches included. The server allows a connection 100 streams.
constexpr std::size_t max_transfers = 48;

template <class Value>
void set(CURL* handle, CURLoption option, Value value) {
  if (const CURLcode error = curl_easy_setopt(handle, option, value); error != CURLE_OK)
    throw Error(std::string("libcurl refuses an option: ") + curl_easy_strerror(error));
}

void set_pem(CURL* handle, CURLoption option, std::string& pem) {
  curl_blob blob{pem.data(), pem.size(), CURL_BLOB_NOCOPY};
  if (!pem.empty()) set(handle, option, &blob);
}

std::size_t append_to(char* bytes, std::size_t /*one*/, std::size_t count, void* text) noexcept {
  try {
    static_cast<std::string*>(text)->append(bytes, count);
    return count;
  } catch (const std::bad_alloc&) {
    return 0;
  }
}

long status_of(CURL* handle) {
  long status = 0;
  curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
  return status;
}

}  // namespace

struct CurlApi::Transfer {
  Call call;
  Done done;
  std::unique_ptr<CURL, void (*)(CURL*)> handle{curl_easy_init(), curl_easy_cleanup};
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers{nullptr, curl_slist_free_all};
  std::string received{};
  std::array<char, CURL_ERROR_SIZE> error{};

  void add_header(const std::string& line) {
    headers.reset(curl_slist_append(headers.release(), line.c_str()));
    if (!headers) throw std::bad_alloc{};
  }
};

CurlApi::CurlApi(Connection connection)
    : connection_(std::move(connection)), multi_(curl_multi_init(), curl_multi_cleanup) {
  if (!connection_.token_file.empty()) connection_.token = read_line(connection_.token_file);
}

CurlApi::~CurlApi() {
  for (const Transfer& transfer : transfers_)
    curl_multi_remove_handle(multi_.get(), transfer.handle.get());
}

void CurlApi::send(Call call, Done done) {
  if (call.is_urgent) return start(std::move(call), std::move(done));
  waiting_.emplace_back(std::move(call), std::move(done));
}

void CurlApi::poll(std::chrono::milliseconds patience) {
  start_waiting_calls();
  int count = 0;
  curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(patience.count()), nullptr);
  curl_multi_perform(multi_.get(), &count);
  for (Transfer& transfer : transfers_) pass_lines_on(transfer);
  while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &count))
    finish(message->easy_handle, message->data.result);
}

void CurlApi::reset() {
  while (!transfers_.empty()) finish(transfers_.front().handle.get(), CURLE_ABORTED_BY_CALLBACK);
  for (const auto& [call, done] : std::exchange(waiting_, {})) done({0, "the call was withdrawn"});
  multi_.reset(curl_multi_init());
}

void CurlApi::start_waiting_calls() {
  while (!waiting_.empty() && transfers_.size() < max_transfers && Clock::now() >= paused_until_) {
    start(std::move(waiting_.front().first), std::move(waiting_.front().second));
    waiting_.pop_front();
  }
}

void CurlApi::start(Call call, Done done) {
  Transfer& transfer = transfers_.emplace_back(Transfer{std::move(call), std::move(done)});
  CURL* const handle = transfer.handle.get();
  const Call& asked = transfer.call;
  set(handle, CURLOPT_URL, (connection_.server + asked.path).c_str());
  set(handle, CURLOPT_CUSTOMREQUEST, asked.method.c_str());
  if (!asked.body.empty()) {
    set(handle, CURLOPT_POSTFIELDS, asked.body.c_str());
    transfer.add_header("Content-Type: " + asked.content_type);
  }
  if (!token().empty()) transfer.add_header("Authorization: Bearer " + token());
  set(handle, CURLOPT_HTTPHEADER, transfer.headers.get());
  set(handle, CURLOPT_USERAGENT, "accelsched-kube");
  set(handle, CURLOPT_WRITEFUNCTION, append_to);
  set(handle, CURLOPT_WRITEDATA, &transfer.received);
  set(handle, CURLOPT_ERRORBUFFER, transfer.error.data());
  set(handle, CURLOPT_TIMEOUT, static_cast<long>(asked.timeout.count()));
  set(handle, CURLOPT_CONNECTTIMEOUT, 10L);
  set(handle, CURLOPT_TCP_KEEPALIVE, 1L);
  set(handle, CURLOPT_PIPEWAIT, 1L);
  set(handle, CURLOPT_NOSIGNAL, 1L);
  secure(handle);
  curl_multi_add_handle(multi_.get(), handle);
}

void CurlApi::secure(CURL* handle) {
  set_pem(handle, CURLOPT_CAINFO_BLOB, connection_.authority);
  set_pem(handle, CURLOPT_SSLCERT_BLOB, connection_.certificate);
  set_pem(handle, CURLOPT_SSLKEY_BLOB, connection_.key);
  if (!connection_.authority.empty()) {
    // The cluster's authority replaces the system's.
    set(handle, CURLOPT_CAINFO, static_cast<const char*>(nullptr));
    set(handle, CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }
  // The environment's proxy is for the internet. Only the kubeconfig can name one for the cluster.
  set(handle, CURLOPT_PROXY, connection_.proxy.c_str());
}

const std::string& CurlApi::token() {
  if (connection_.token_file.empty() || Clock::now() < token_read_at_ + 1min)
    return connection_.token;
  token_read_at_ = Clock::now();
  try {
    connection_.token = read_line(connection_.token_file);
  } catch (const InvalidInput& error) {
    log(std::string("keeping the old token: ") + error.what());
  }
  return connection_.token;
}

void CurlApi::pass_lines_on(Transfer& transfer) {
  if (!transfer.call.on_line || transfer.received.empty() ||
      status_of(transfer.handle.get()) != 200)
    return;
  const std::string_view text = transfer.received;
  std::size_t from = 0;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos;
       end = text.find('\n', from)) {
    transfer.call.on_line(text.substr(from, end - from));
    from = end + 1;
  }
  transfer.received.erase(0, from);
}

void CurlApi::finish(CURL* handle, CURLcode result) {
  const auto transfer =
      std::ranges::find(transfers_, handle, [](const Transfer& it) { return it.handle.get(); });
  Reply reply{status_of(handle), std::move(transfer->received)};
  if (result != CURLE_OK)
    reply = {0, transfer->error[0] != '\0' ? transfer->error.data() : curl_easy_strerror(result)};
  if (reply.status == 401) token_read_at_ = {};
  // A refused eviction is about one pod's budget, and not about the server's load.
  if (reply.status == 429 && !transfer->call.path.ends_with("/eviction")) {
    curl_off_t seconds = 0;
    curl_easy_getinfo(handle, CURLINFO_RETRY_AFTER, &seconds);
    paused_until_ = Clock::now() + std::chrono::seconds{std::clamp<curl_off_t>(seconds, 1, 60)};
  }
  ++replies_[reply.status];
  const Done done = std::move(transfer->done);
  curl_multi_remove_handle(multi_.get(), handle);
  transfers_.erase(transfer);
  done(reply);
}

}  // namespace accelsched::kube
