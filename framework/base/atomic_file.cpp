#include "framework/base/atomic_file.hpp"

#include <system_error>

namespace rlhost::framework {

AtomicFileWriter::AtomicFileWriter(std::filesystem::path file)
    : file_(std::move(file)),
      temporary_file_(file_.string() + partial_suffix),
      stream_(temporary_file_, std::ios::binary),
      buffer_(1 << 16) {
  check_stream();
}

AtomicFileWriter::~AtomicFileWriter() {
  stream_.close();
  std::error_code ignored;
  std::filesystem::remove(temporary_file_, ignored);
}

AtomicFileWriter& AtomicFileWriter::operator<<(std::string_view text) {
  if (text.size() > buffer_.size() - buffered_size_) flush();
  if (text.size() > buffer_.size()) {
    stream_.write(text.data(), std::ssize(text));
  } else {
    buffered_size_ += text.copy(buffer_.data() + buffered_size_, text.size());
  }
  return *this;
}

void AtomicFileWriter::flush() {
  stream_.write(buffer_.data(), static_cast<std::streamsize>(buffered_size_));
  buffered_size_ = 0;
  check_stream();
}

void AtomicFileWriter::check_stream() {
  if (!stream_)
    throw std::system_error(errno, std::generic_category(), "cannot write " + file_.string());
}

void AtomicFileWriter::commit() {
  flush();
  stream_.close();
  check_stream();
  std::filesystem::rename(temporary_file_, file_);
}

void write_file(const std::filesystem::path& file, std::string_view contents) {
  AtomicFileWriter out(file);
  (out << contents).commit();
}

std::string escape_csv_cell(std::string_view text) {
  const bool is_number = text.size() > 1 &&
                         text.find_first_not_of("0123456789.", 1) == std::string_view::npos &&
                         text.find_first_of("+-") == 0;
  std::string cell = !is_number && text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  if (text.find_first_of(",;\"\t\r\n") == std::string_view::npos) return cell.append(text);
  for (const char character : text) cell.append(character == '"' ? 2 : 1, character);
  return '"' + cell + '"';
}

}  // namespace rlhost::framework
