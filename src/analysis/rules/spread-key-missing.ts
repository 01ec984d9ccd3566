import { causeRule } from "../check/cause-rule.js";

export default causeRule("spread-key-missing");
