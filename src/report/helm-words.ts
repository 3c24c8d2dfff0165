/** The words of the errors of Helm, of Go's templates and of their parsers. Any other word of such an error is the chart's, or a value. */
export const HELM_WORDS: ReadonlySet<string> = new Set(
  `a additional after alias all allowed already an anchor and annotation annotations api apiversion are args array as assertion at bad
  base64 be because before block bool boolean build but by byte call calling can cannot character chart charts check cluster colon column
  command context convert converting could create crds current data declared decode decoding define defined dependencies dependency did
  directory document does don duplicate empty end ensure entry eof equal error errors escape evaluate evaluating executing execution exists
  expected extension fail failed field file files find first float64 following for found from function get given go got greater has have
  helm illegal imported in include incompatible indentation index indicator input install installed installation int int64 integer interface
  into invalid is it iterate json key kind kubernetes kubeversion label labels least length less line list locate looking lookup manifest map
  mapping match matches maximum meet metadata minimum missing must name named namespace new next nil no node not null number object objects of
  on one only open operand or out over ownership parse parsing path pattern please pointer properties property quoted range read recognize
  release render rendered rendering required requires resource resources response s scalar scanning schema schemas server set should slice
  specification specifications start still stream string struct such t tab template templates than that the this to token tpl type unable
  unclosed undefined unexpected unknown unmarshal unmarshaling unterminated update upgrade use v1 valid validating validation value values
  variable version want was which while with wrong yaml`.split(/\s+/),
);
