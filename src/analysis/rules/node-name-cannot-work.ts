import { causeRule } from "../check/cause-rule.js";

export default causeRule("node-name-cannot-work");
