#include "cases/fields.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <set>

namespace heddle::command {
namespace {

using Field = Record::Field;

[[noreturn]] void refuse(const Field& field, const std::string& wanted) {
  throw std::invalid_argument(field.as_written + (field.value.empty() ? " has no value" : " is '" + field.value + "'") +
                              ", but must be " + wanted);
}

template <class T>
std::optional<T> parsed(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

// Spreadsheets write 64.0, or 64,00. But in 1.000 and 1,000 the mark could be either kind.
Index whole(const Field& field) {
  std::string_view text = field.value;
  const std::size_t mark = text.find_last_not_of('0');
  if (mark != std::string_view::npos && (text[mark] == '.' || text[mark] == ',') && text.size() - mark != 4)
    text = text.substr(0, mark);
  if (const auto value = parsed<Index>(text)) return *value;
  refuse(field, "a whole number, with no thousands separator");
}

double real(const Field& field) {
  std::string text = field.value;
  std::ranges::replace(text, ',', '.');
  if (constexpr std::string_view minus = "\u2212"; text.starts_with(minus)) text.replace(0, minus.size(), "-");
  if (const auto value = parsed<double>(text)) return *value;
  refuse(field, "a number");
}

int count(const Field& field) {
  constexpr Index most = 1 << 24;
  const Index value = whole(field);
  if (value < 0 || value > most) refuse(field, "from 0 to 2^24");
  return static_cast<int>(value);
}

std::string letter(const Field& field, std::string_view letters) {
  const std::size_t at =
      field.value.size() == 1 ? lower_case(letters).find(lower_case(field.value)) : std::string::npos;
  if (at == std::string::npos) refuse(field, "one of the letters " + std::string(letters));
  return {letters[at]};
}

std::string choice(const Field& field, const std::set<std::string>& words) {
  std::string word = lower_case(field.value);
  std::string all;
  for (const std::string& each : words) all += (all.empty() ? "" : ", ") + each;
  if (!words.contains(word)) refuse(field, "one of " + all);
  return word;
}

// rocBLAS counts a complex type's bits by the part, as heddle does. NumPy counts the whole.
std::string type_of(const Field& field) {
  static const std::map<std::string, std::string> others{
      {"h", "f16"},         {"f16_r", "f16"},     {"half", "f16"},   {"float16", "f16"},    {"fp16", "f16"},
      {"bf16_r", "bf16"},   {"bfloat16", "bf16"}, {"s", "f32"},      {"f32_r", "f32"},      {"float", "f32"},
      {"float32", "f32"},   {"fp32", "f32"},      {"single", "f32"}, {"d", "f64"},          {"f64_r", "f64"},
      {"double", "f64"},    {"float64", "f64"},   {"fp64", "f64"},   {"c", "c32"},          {"f32_c", "c32"},
      {"complex64", "c32"}, {"z", "c64"},         {"f64_c", "c64"},  {"complex128", "c64"}, {"i8_r", "i8"},
      {"int8", "i8"},       {"i32_r", "i32"},     {"int32", "i32"}};
  const auto other = others.find(lower_case(field.value));
  return other != others.end() ? other->second
                               : choice(field, {"f16", "bf16", "f32", "f64", "c32", "c64", "i8", "i32"});
}

// It may have a type's letter in front, and rocBLAS's suffixes behind.
void set_routine(Options& o, const Field& field) {
  std::string name = lower_case(field.value);
  for (const std::string_view suffix : {"_64", "_ex", "_batched", "_strided"}) {
    if (name.ends_with(suffix)) name.erase(name.size() - suffix.size());
  }
  for (const catalog::Entry& entry : catalog::entries()) {
    const auto typed = std::ranges::find(entry.variants, name, &catalog::Variant::name);
    if (typed != entry.variants.end()) o.types = {std::string(name_of(typed->type))};
    if (typed == entry.variants.end() && entry.name != name) continue;
    o.routine = entry.name;
    return;
  }
  refuse(field, "a routine that heddle has");
}

using Setter = void (*)(Options&, const Field&);

template <auto member>
void set_size(Options& o, const Field& field) {
  o.*member = whole(field);
  if (o.*member < 0) refuse(field, "0 or more");
}

// The benchmark needs distinct elements, so an increment of 0 is timed as 1.
template <auto member>
void set_increment(Options& o, const Field& field) {
  o.*member = whole(field) != 0 ? whole(field) : 1;
}

const std::map<std::string_view, Setter>& setters() {
  static const std::map<std::string_view, Setter> all{
      {"routine", set_routine},
      {"type", [](Options& o, const Field& f) { o.types = {type_of(f)}; }},
      {"size", [](Options& o, const Field& f) { o.sizes = {whole(f)}; }},
      {"m", set_size<&Options::m>},
      {"n", set_size<&Options::n>},
      {"k", set_size<&Options::k>},
      {"nrhs", set_size<&Options::nrhs>},
      {"kl", set_size<&Options::kl>},
      {"ku", set_size<&Options::ku>},
      {"lda", set_size<&Options::lda>},
      {"ldb", set_size<&Options::ldb>},
      {"ldc", set_size<&Options::ldc>},
      {"incx", set_increment<&Options::incx>},
      {"incy", set_increment<&Options::incy>},
      {"transa", [](Options& o, const Field& f) { o.transa = {letter(f, "NTC")}; }},
      {"transb", [](Options& o, const Field& f) { o.transb = {letter(f, "NTC")}; }},
      {"uplo", [](Options& o, const Field& f) { o.uplo = letter(f, "LU"); }},
      {"side", [](Options& o, const Field& f) { o.side = letter(f, "LR"); }},
      {"diag", [](Options& o, const Field& f) { o.diag = letter(f, "NU"); }},
      {"alpha", [](Options& o, const Field& f) { o.alpha = real(f); }},
      {"beta", [](Options& o, const Field& f) { o.beta = real(f); }},
      {"batch", [](Options& o, const Field& f) { o.batch = count(f); }},
      {"memory",
       [](Options& o, const Field& f) { o.memories = {choice(f, {"device", "pageable", "pinned", "shared"})}; }},
      {"data", [](Options& o, const Field& f) { o.data = {choice(f, data_names())}; }},
      {"math", [](Options& o, const Field& f) { o.math = choice(f, {"auto", "ieee", "tf32"}); }},
      {"mathmode", [](Options& o, const Field& f) { o.math = choice(f, {"0", "1"}) == "1" ? "tf32" : o.math; }},
  };
  return all;
}

std::string_view own_name(std::string_view name) {
  static const std::map<std::string_view, std::string_view> others{
      {"f", "routine"},         {"function", "routine"},  {"r", "type"},           {"precision", "type"},
      {"atype", "type"},        {"dtype", "type"},        {"datatype", "type"},    {"trans", "transa"},
      {"transposea", "transa"}, {"transposeb", "transb"}, {"batchcount", "batch"}, {"batchsize", "batch"},
      {"sizem", "m"},           {"sizen", "n"},           {"sizek", "k"}};
  const auto other = others.find(name);
  return other != others.end() ? other->second : name;
}

// Whether the case is timed as an option of rocblas-bench's own asks, though no setter takes it.
bool is_as_timed(const Field& field, const std::string& type) {
  const std::string result = type == "i8" ? "i32" : type;
  if (field.name == "btype") return type_of(field) == type;
  if (field.name == "ctype" || field.name == "dtype") return type_of(field) == result;
  return field.name == "computetype" && type_of(field) == (type.ends_with("16") ? "f32" : result);
}

const catalog::Entry& entry_of(const Options& o) {
  const auto found = std::ranges::find(catalog::entries(), o.routine, &catalog::Entry::name);
  if (found == catalog::entries().end())
    throw std::invalid_argument("it names no routine, and " + o.routine + " is none");
  return *found;
}

void require_sizes(const Options& o) {
  for (const auto& [name, size] : {std::pair{"m", o.m}, {"n", o.n}, {"k", o.k}}) {
    if (entry_of(o).find(name) != nullptr && !size && o.sizes.empty())
      throw std::invalid_argument(o.routine + " needs " + name + ", which is not given");
  }
}

// Its defaults are its own. It also calls some complex routines by the real one's name.
void apply_rocblas_habits(Options& o) {
  constexpr Index default_size = 128;
  if (o.sizes.empty()) o.sizes = {default_size};
  if (o.routine == "dot" && o.types[0][0] == 'c') o.routine = "dotu";
}

void keep_to_what_is_timed(Options& o, const auto& omit) {
  if (o.batch == 1) o.batch.reset();
  if (o.batch && o.routine == "gemm" && (o.lda || o.ldb || o.ldc)) {
    omit("a batched gemm's leading dimensions");
    o.lda = o.ldb = o.ldc = std::nullopt;
  }
  if ((o.routine != "gemm" || o.batch) && std::exchange(o.memories, {"device"}) != std::vector<std::string>{"device"})
    omit("host memory, for any call but a plain gemm");
}

}  // namespace

bool marks_header(std::string_view name) {
  return std::set<std::string_view>{"routine", "size", "m", "n", "k"}.contains(own_name(name));
}

Options options_of(const Record& record, Options o, Omissions& omissions) {
  const bool is_rocblas = record.form == Record::rocblas_line;
  if (is_rocblas) o.uplo = "U";
  std::map<std::string_view, const Field*> given;
  std::vector<const Field*> others;
  for (const Field& field : record.fields) {
    // To rocblas-bench, d_type is the type of D.
    const auto setter = is_rocblas && field.name == "dtype" ? setters().end() : setters().find(own_name(field.name));
    if (setter == setters().end()) {
      if (record.form == Record::heddle_line)
        throw std::invalid_argument("there is no option " + field.as_written + " for a case");
      others.push_back(&field);
      continue;
    }
    const auto [first, is_new] = given.emplace(setter->first, &field);
    if (!is_new && !is_rocblas && lower_case(first->second->value) != lower_case(field.value))
      throw std::invalid_argument(std::string(setter->first) + " is given twice, with different values");
    setter->second(o, field);
  }
  if (is_rocblas) apply_rocblas_habits(o);
  require_sizes(o);
  const auto omit = [&](const std::string& what) { omissions.emplace(what, record.line); };
  for (const Field* field : others) {
    if (!is_rocblas || !is_as_timed(*field, o.types[0]))
      omit((is_rocblas ? "the option " : "the column ") + field->as_written);
  }
  keep_to_what_is_timed(o, omit);
  return o;
}

}  // namespace heddle::command
