import { causeRule } from "../check/cause-rule.js";

export default causeRule("taint-not-tolerated");
